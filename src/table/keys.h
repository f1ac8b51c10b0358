// Checks that the keys written to a table are valid and unique.
#pragma once

#include <cstdint>
#include <string_view>
#include <unordered_set>

namespace timbre {

// If its writer fails, an archive in a pipe ends with this key and no object. The reading program then fails too,
// instead of accepting a truncated archive.
inline constexpr std::string_view kFailedWriterKey = "TIMBRE-WRITER-FAILED";

// Throws unless an archive can hold `key`.
void RequireValidKey(std::string_view key);

// The keys of a table that is being written.
class WrittenKeys {
 public:
  // Throws for a key that is not valid, or was added before.
  void Add(std::string_view key);

 private:
  std::unordered_set<uint64_t> hashes_;
};

}  // namespace timbre
