#pragma once

#include <cstdint>
#include <string_view>
#include <unordered_set>

namespace timbre {

// An archive in a pipe ends with this key and no object if its writer failed, so that the next program fails too
// instead of taking a part for the whole.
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
