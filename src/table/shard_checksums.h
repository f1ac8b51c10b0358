// The checksums of a shard of egs, which lie beside shard-N.ark in shard-N.sums. docs/formats.md describes them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace timbre {

struct ShardChecksums {
  uint64_t sources = 0;        // Stands for the files that the shard was packed from.
  std::vector<int64_t> ends;   // Of each stretch: the offsets of the objects, and then the archive's size.
  std::vector<uint64_t> sums;  // Of the bytes up to each end, from the one before.

  static std::string PathBeside(const std::string& archive);
  static ShardChecksums Compute(const std::string& archive, std::vector<int64_t> offsets, uint64_t sources);
  // Nothing if the archive has none.
  static std::optional<ShardChecksums> ReadBeside(const std::string& archive);
  void WriteBeside(const std::string& archive) const;
};

// Throws if `archive` is a shard with checksums, and the item at `offset` is damaged. `bytes` run from there to the
// next object. Without them it reads the item, the first time that it is asked. Thread-safe.
void CheckShardItem(const std::string& archive, int64_t offset, std::string_view bytes = {});

}  // namespace timbre
