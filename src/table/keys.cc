#include "table/keys.h"

#include <algorithm>

#include "base/checksum.h"
#include "base/text.h"

namespace timbre {

void RequireValidKey(std::string_view key) {
  if (key.empty() || std::ranges::any_of(key, [](unsigned char byte) { return byte <= ' '; }))
    throw Error("the key {} is empty, or holds white space or a control character. Rename it", Quote(key));
  if (key.size() > kMaxKeyBytes)
    throw Error("the key {} is longer than the limit of {} bytes. Rename it", Quote(key), kMaxKeyBytes);
  if (key == kFailedWriterKey) throw Error("the key {} marks an unfinished archive. Rename it", Quote(key));
}

void WrittenKeys::Add(std::string_view key) {
  RequireValidKey(key);
  if (!hashes_.insert(Checksum(key)).second)
    throw Error("the key {} comes twice. Remove or rename one; fix-data-dir removes repeated lines", Quote(key));
}

}  // namespace timbre
