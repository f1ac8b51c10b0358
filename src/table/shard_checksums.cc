#include "table/shard_checksums.h"

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <sstream>

#include "base/checksum.h"
#include "base/output.h"
#include "base/text.h"

namespace timbre {

namespace {

constexpr std::string_view kFormat = "timbre-checksums";

struct CachedShard {
  ShardChecksums checksums;
  std::vector<std::atomic<bool>> is_checked;
};

// Loads a shard's checksums once for each process. Returns null if the shard has none.
CachedShard* FindShard(const std::string& archive) {
  static std::mutex mutex;
  static std::map<uint64_t, std::unique_ptr<CachedShard>> shards;
  const uint64_t version = FileVersion(archive);
  const std::scoped_lock lock(mutex);
  if (!shards.contains(version)) {
    std::optional<ShardChecksums> stored = ShardChecksums::ReadBeside(archive);
    const size_t count = stored ? stored->ends.size() : 0;
    shards[version] =
        stored ? std::make_unique<CachedShard>(CachedShard{std::move(*stored), std::vector<std::atomic<bool>>(count)})
               : nullptr;
  }
  return shards[version].get();
}

bool IsIntact(const std::string& archive, CachedShard& shard, size_t range) {
  if (shard.is_checked[range]) return true;
  const std::vector<int64_t>& ends = shard.checksums.ends;
  Input input = Input::OpenFile(archive);
  input.Seek(range == 0 ? 0 : ends[range - 1]);
  return shard.is_checked[range] = input.Size() == ends.back() &&
                                   ChecksumOfNext(input, ends[range] - input.Tell()) == shard.checksums.sums[range];
}

}  // namespace

std::string ShardChecksums::PathBeside(const std::string& archive) {
  return std::filesystem::path(archive).replace_extension(".sums");
}

ShardChecksums ShardChecksums::Compute(const std::string& archive, std::vector<int64_t> offsets, uint64_t sources) {
  ShardChecksums checksums{sources, std::move(offsets)};
  Input input = Input::OpenFile(archive);
  checksums.ends.push_back(input.Size());
  for (const int64_t end : checksums.ends) checksums.sums.push_back(ChecksumOfNext(input, end - input.Tell()));
  return checksums;
}

std::optional<ShardChecksums> ShardChecksums::ReadBeside(const std::string& archive) {
  const std::string path = PathBeside(archive);
  if (!std::filesystem::exists(path)) return std::nullopt;
  std::istringstream text(Input::OpenFile(path).ReadRest());
  ShardChecksums checksums;
  std::string format;
  text >> format >> std::hex >> checksums.sources;
  for (uint64_t end = 0, sum = 0; text >> end >> sum;) {
    checksums.ends.push_back(static_cast<int64_t>(end));
    checksums.sums.push_back(sum);
  }
  if (format != kFormat || !text.eof() || checksums.ends.empty() || checksums.ends[0] < 0 ||
      !std::ranges::is_sorted(checksums.ends))
    throw Error("{} is damaged. Copy it again, or remove the egs and run nnet-get-egs", Quote(path));
  return checksums;
}

void ShardChecksums::WriteBeside(const std::string& archive) const {
  std::string text = Format("{} {:x}\n", kFormat, sources);
  for (size_t i = 0; i < ends.size(); ++i) text += Format("{:x} {:016x}\n", ends[i], sums[i]);
  WriteWholeFile(PathBeside(archive), text);
}

void WriteBlockChecksums(const std::string& archive) {
  Input input = Input::OpenFile(archive);
  Output output(std::filesystem::path(archive).replace_extension(".blocks"));
  for (int64_t left = input.Size(); left > 0; left -= kShardBlockBytes)
    output.WriteValue<uint64_t>(ChecksumOfNext(input, std::min(left, kShardBlockBytes)));
  output.Commit();
}

std::vector<uint64_t> ReadBlockChecksums(const std::string& archive) {
  const std::string path = std::filesystem::path(archive).replace_extension(".blocks");
  if (!std::filesystem::exists(path)) return {};
  Input input = Input::OpenFile(path);
  return input.ReadValues<uint64_t>(input.Size() / sizeof(uint64_t));
}

void CheckShardItem(const std::string& archive, int64_t offset) {
  if (!std::string_view(archive).substr(archive.rfind('/') + 1).starts_with("shard-")) return;
  CachedShard* shard = FindShard(archive);
  if (shard == nullptr) return;
  const std::vector<int64_t>& ends = shard->checksums.ends;
  const size_t range = std::ranges::upper_bound(ends, offset) - ends.begin();
  // Range 0 holds only the first key, so it is checked together with the first item.
  if (range > 0 && range < ends.size() && ends[range - 1] == offset && (range > 1 || IsIntact(archive, *shard, 0)) &&
      IsIntact(archive, *shard, range))
    return;
  throw Error("{} is damaged: the item at byte {} does not match its checksum. Copy it again, or run nnet-get-egs",
              Quote(archive), offset);
}

}  // namespace timbre
