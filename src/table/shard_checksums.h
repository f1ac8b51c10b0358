// Checksums of a shard of training examples (egs), stored beside shard-N.ark in shard-N.sums. See docs/formats.md.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace timbre {

struct ShardChecksums {
  uint64_t sources = 0;        // A hash of the inputs that the shard was packed from.
  std::vector<int64_t> ends;   // The end of each byte range: the offsets of the objects, then the archive's size.
  std::vector<uint64_t> sums;  // The checksum of each byte range, which starts at the previous end.

  static std::string PathBeside(const std::string& archive);
  static ShardChecksums Compute(const std::string& archive, std::vector<int64_t> offsets, uint64_t sources);
  // Returns nullopt if the archive has no checksum file.
  static std::optional<ShardChecksums> ReadBeside(const std::string& archive);
  void WriteBeside(const std::string& archive) const;
};

// shard-N.blocks has a checksum for each block of the archive, so that a part of an item can be checked alone.
inline constexpr int64_t kShardBlockBytes = 8192;
void WriteBlockChecksums(const std::string& archive);
// Empty if the archive has none.
std::vector<uint64_t> ReadBlockChecksums(const std::string& archive);

// Throws if `archive` is a shard with checksums and the item at `offset` is damaged. The item is read from disk, on
// its first check only. Thread-safe.
void CheckShardItem(const std::string& archive, int64_t offset);

}  // namespace timbre
