#include "corpus/egs.h"

#include <algorithm>

#include "table/script.h"
#include "table/shard_checksums.h"

namespace timbre {
namespace {

constexpr const char* kInfoName = "egs.info";

// Each line of the index is "key archive:offset", in the order of the archive.
void ReadIndex(int shard, DataDir& data) {
  const std::string& path = data.shards[shard];
  Utterance* previous = nullptr;
  const auto end_previous = [&](int64_t offset) {
    if (previous == nullptr) return;
    previous->size = offset - previous->offset;
    if (previous->size <= 0) throw Error("{} is cut short or damaged. Run nnet-get-egs again", Quote(path));
  };
  for (LineReader lines(fs::path(path).replace_extension(".scp")); lines.Next();) {
    const std::string_view place = lines.Rest();
    const auto offset =
        WithContext(lines.Where(), [&] { return ParseNumber<int64_t>(place.substr(place.rfind(':') + 1)); });
    end_previous(offset);
    const auto found = std::ranges::lower_bound(data.utterances, lines.Key(), {}, &Utterance::key);
    previous = found != data.utterances.end() && found->key == lines.Key() ? &*found : nullptr;
    if (previous == nullptr) continue;  // The utterance was removed from utt2spk after packing.
    previous->location = Format("{}:{}", path, offset);
    previous->shard = shard;
    previous->offset = offset;
  }
  end_previous(Input::OpenFile(path).Size());
}

}  // namespace

void EgsInfo::Register(Options& options) {
  options.Add("version", &version, {});
  options.Add("features", &features, {});
  options.Add("num-shards", &num_shards, {}, {1, 10'000'000});
  options.Add("plan", &plan, {});
  options.Add("finished", &finished, {});
}

EgsInfo EgsInfo::Read(const std::string& dir) {
  return WithContext(Quote(dir), [&] {
    Settings settings;
    for (const Assignment& line : ReadAssignments(fs::path(dir) / kInfoName))
      settings[line.name] = line.value.value_or("");
    if (settings["version"] != "1" && settings["version"] != "2")
      throw Error("this Timbre reads egs of versions 1 and 2. Use a later one");
    return FromSettings<EgsInfo>(settings);
  });
}

void EgsInfo::Write(const std::string& dir) const {
  std::string text;
  for (const auto& [name, value] : SettingsOf(*this)) text += Format("{} = {}\n", name, value);
  WriteWholeFile(fs::path(dir) / kInfoName, text);
}

bool IsEgsDir(const std::string& dir) { return fs::exists(fs::path(dir) / kInfoName); }

std::string ShardName(int64_t number) { return Format("shard-{:05}", number); }

void LocateInShards(InputKind kind, DataDir& data) {
  const EgsInfo info = EgsInfo::Read(data.path);
  data.holds_features = info.features;
  if (kind != InputKind::kAuto && info.features != (kind == InputKind::kFeatures))
    throw Error("the shards of {} hold {}. Leave out --input", Quote(data.path), info.features ? "features" : "audio");
  for (int shard = 0; shard < info.num_shards; ++shard) {
    data.shards.push_back(fs::path(data.path) / (ShardName(shard) + ".ark"));
    if (const std::string sums = ShardChecksums::PathBeside(data.shards.back()); info.version > 1 && !fs::exists(sums))
      throw Error("{} is missing. Copy it too, or run nnet-get-egs again", Quote(sums));
    ReadIndex(shard, data);
  }
  for (const Utterance& utterance : data.utterances) {
    if (utterance.shard < 0)
      throw Error("{}: utterance {} is in utt2spk but in no shard. Run nnet-get-egs again", data.path,
                  Quote(utterance.key));
  }
}

}  // namespace timbre
