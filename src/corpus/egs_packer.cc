#include "corpus/egs_packer.h"

#include <algorithm>
#include <future>
#include <ranges>

#include "audio/resample.h"
#include "base/log.h"
#include "base/random.h"
#include "corpus/data_lists.h"
#include "corpus/egs.h"
#include "table/item_identity.h"
#include "table/shard_checksums.h"

namespace timbre {
namespace {

// Shuffles the utterances, but keeps a recording's segments together, so that its wav.scp command runs once.
std::vector<const Utterance*> PackingOrder(const DataDir& data, const DataLists& lists, int64_t seed) {
  const bool segmented = !data.holds_features && lists.Has("segments");
  std::vector<std::pair<uint64_t, const Utterance*>> ranked;
  for (const Utterance& utterance : data.utterances) {
    const std::string_view group =
        segmented ? Split(lists.At("segments").Find(utterance.key)->value)[0] : utterance.key;
    ranked.emplace_back(Random(seed, "egs", group).Next(), &utterance);
  }
  std::ranges::sort(ranked);
  std::vector<const Utterance*> order;
  for (const auto& [rank, utterance] : ranked) order.push_back(utterance);
  return order;
}

std::string PlanHash(const DataDir& data, const EgsOptions& options) {
  uint64_t hash = data.Fingerprint();
  for (const Utterance& utterance : data.utterances) hash = StableHash(utterance.location, hash);
  for (const auto& [name, value] : SettingsOf(options)) hash = StableHash(value + "\n", hash);
  return Format("{:x}", hash);
}

// A hash that changes with the files that a shard's utterances are in.
uint64_t SourceHash(std::span<const Utterance* const> utterances) {
  uint64_t hash = 0;
  for (const Utterance* utterance : utterances)
    hash = Random(hash, ItemFingerprint(utterance->key, utterance->location)).Next();
  return hash;
}

struct PlannedShard {
  int64_t number;
  std::span<const Utterance* const> utterances;
  uint64_t sources;
};

// Writes shards one after another. A shard is finished once it has its index.
class ShardWriter {
 public:
  ShardWriter(fs::path dir, std::span<const PlannedShard> shards) : dir_(std::move(dir)), left_(shards) {}

  template <class T>
  void Write(int64_t shard, const std::string& key, const T& object) {
    FinishBefore(shard);
    RequireValidKey(key);
    Archive().Write(key + " ");
    offsets_.push_back(Archive().Tell());
    index_ += Format("{} {}.ark:{}\n", key, ShardName(shard), Archive().Tell());
    Codec<T>::Write(Archive(), object, /*binary=*/true);
  }

  void FinishBefore(int64_t shard) {
    for (; !left_.empty() && left_[0].number < shard; left_ = left_.subspan(1)) {
      fs::remove(Path(".scp"));
      Archive().Commit();
      archive_.reset();
      ShardChecksums::Compute(Path(".ark"), std::exchange(offsets_, {}), left_[0].sources).WriteBeside(Path(".ark"));
      WriteBlockChecksums(Path(".ark"));
      WriteWholeFile(Path(".scp"), std::exchange(index_, {}));
    }
  }

 private:
  std::string Path(const char* ending) const { return dir_ / (ShardName(left_[0].number) + ending); }
  Output& Archive() { return archive_ ? *archive_ : archive_.emplace(Path(".ark")); }

  fs::path dir_;
  std::span<const PlannedShard> left_;
  std::optional<Output> archive_;
  std::string index_;
  std::vector<int64_t> offsets_;
};

bool IsFinished(const fs::path& dir, int64_t shard, uint64_t sources) {
  if (!fs::exists(dir / (ShardName(shard) + ".scp")) || !fs::exists(dir / (ShardName(shard) + ".blocks"))) return false;
  const std::optional<ShardChecksums> stored = ShardChecksums::ReadBeside(dir / (ShardName(shard) + ".ark"));
  return stored && stored->sources == sources;
}

// The index is last, since it marks a shard as finished.
constexpr std::array kShardEndings = {".ark", ".sums", ".blocks", ".scp"};

bool IsBegun(const fs::path& dir, const EgsInfo& info) {
  return IsEgsDir(dir) && EgsInfo::Read(dir).plan == info.plan && !EgsInfo::Read(dir).finished;
}

// Keeps the shards of an earlier run of the same plan, and removes those of any other.
void PrepareEgsDir(const fs::path& dir, const EgsInfo& info) {
  if (!IsEgsDir(dir) && fs::exists(dir / "utt2spk"))
    throw Error("{} is a data directory. Choose another for the egs", Quote(dir.string()));
  MakeDirectories(dir);
  if (IsEgsDir(dir) && !IsBegun(dir, info)) {
    EgsInfo earlier = EgsInfo::Read(dir);
    earlier.finished = false;
    earlier.plan.clear();
    earlier.Write(dir);
    for (int shard = 0; shard < earlier.num_shards; ++shard) {
      for (const char* ending : std::views::reverse(kShardEndings)) fs::remove(dir / (ShardName(shard) + ending));
    }
  }
  info.Write(dir);
}

void MoveShards(const fs::path& from, const fs::path& to, const EgsInfo& info) {
  PrepareEgsDir(to, info);
  for (int shard = 0; shard < info.num_shards; ++shard) {
    for (const char* ending : kShardEndings)
      fs::rename(from / (ShardName(shard) + ending), to / (ShardName(shard) + ending));
  }
}

void PackShards(const EgsOptions& options, const JobOptions& job_options, const DataDir& data,
                const std::vector<PlannedShard>& shards, const fs::path& dir) {
  ShardWriter writer(dir, shards);
  int64_t count = 0;
  for (const PlannedShard& shard : shards) count += std::ssize(shard.utterances);
  TableJob job(job_options, {.rxfilename = data.path}, count);
  const std::string* location = nullptr;
  std::shared_future<AudioSource> recording;
  for (const PlannedShard& shard : shards) {
    for (const Utterance* utterance : shard.utterances) {
      if (location == nullptr || *location != utterance->location)
        recording =
            std::async(std::launch::deferred, [utterance] { return ReadObject<AudioSource>(utterance->location); });
      location = &utterance->location;
      job.Add(utterance->key, data.path, [&, utterance, recording]() -> OrderedPool::Delivery {
        if (data.holds_features) {
          return [&, utterance, features = ReadObject<Matrix>(utterance->location)] {
            if (!options.compress) return writer.Write(shard.number, utterance->key, features);
            writer.Write(shard.number, utterance->key, CompressedMatrix{features, Compression::kAutomatic});
          };
        }
        AudioSource source = recording.get();
        source.excerpt = utterance->excerpt;
        Wave wave = Decoder(source, options.channels).ReadAll();
        if (options.sample_frequency > 0) wave = Resample(std::move(wave), options.sample_frequency);
        return [&, utterance, wave = std::move(wave)] { writer.Write(shard.number, utterance->key, wave); };
      });
    }
  }
  job.Finish();
  writer.FinishBefore(shards.back().number + 1);
}

// Writes utt2spk and the other label lists for the utterances that are in the shards.
void WriteLabels(const DataLists& lists, const fs::path& dir, const EgsInfo& info) {
  Script packed = Script::Empty("the shards");
  for (int shard = 0; shard < info.num_shards; ++shard) {
    for (LineReader lines(dir / (ShardName(shard) + ".scp")); lines.Next();) packed.Add({lines.Key()});
  }
  packed.Sort();
  DataLists labels;
  for (const auto& [name, list] : lists.All()) {
    if (name == "utt2spk" || (IsLabelList(name) && !name.starts_with("reco2"))) labels.Set(name, list);
  }
  if (info.features) labels.feature_record = lists.feature_record;
  labels.Keep([&](const ScriptLine& line) { return packed.Has(line.key); });
  labels.Write(dir);
}

}  // namespace

void EgsOptions::Register(Options& options) {
  options.AddChoice("input", &input, {"auto", "audio", "features"},
                    "What to pack; auto takes wav.scp if there is one, else feats.scp");
  options.Add("shard-size", &shard_size, "Utterances in a shard", {1});
  options.Add("sample-frequency", &sample_frequency, "Rate to store audio at; 0 for each file's own", {0, 768000});
  options.Add("compress", &compress, "Store features in a byte a value");
  options.Add("seed", &seed, "Seed of the order");
  channels.Register(options);
}

void EgsPart::Register(Options& options) {
  options.Add("num-jobs", &num_jobs, "Pack with this many jobs side by side; 0 for one run", {0});
  options.Add("job", &job,
              "With --num-jobs: 0 begins, and each job from 1 packs its shards. A run without both then ends", {0});
}

void PackEgs(const EgsOptions& options, const EgsPart& part, const JobOptions& job_options, const std::string& data_dir,
             const std::string& egs_dir) {
  if (part.job > part.num_jobs) throw UsageError("--job={} is above --num-jobs={}", part.job, part.num_jobs);
  if (IsEgsDir(data_dir)) throw Error("{} is packed already. Give the data directory", Quote(data_dir));
  const DataDir data = DataDir::Read(data_dir, options.input);
  const DataLists lists = DataLists::Read(data_dir);
  const std::vector<const Utterance*> order = PackingOrder(data, lists, options.seed);
  EgsInfo info{.features = data.holds_features,
               .num_shards = static_cast<int>((std::ssize(order) - 1) / options.shard_size + 1),
               .plan = PlanHash(data, options)};
  MakeDirectories(egs_dir);
  const std::optional<Descriptor> lock = part.job > 0 ? Descriptor() : OpenLocked(fs::path(egs_dir) / ".lock");
  if (!lock) throw Error("another nnet-get-egs is writing {}. Wait for it", Quote(egs_dir));
  // Finished egs are kept until their replacement is complete.
  const bool replaces = IsEgsDir(egs_dir) && EgsInfo::Read(egs_dir).finished;
  const fs::path next = fs::path(egs_dir) / ".next";
  const fs::path dir = replaces ? next : fs::path(egs_dir);
  if (part.job == 0) PrepareEgsDir(dir, info);
  if (!IsBegun(dir, info))
    throw Error("{} is not begun with these data and options. Run --job=0 first", Quote(egs_dir));
  if (part.job == 0 && part.num_jobs > 0) return;

  std::vector<PlannedShard> shards;
  int64_t finished = 0;
  for (int64_t number = std::max(part.job - 1, 0); number < info.num_shards; number += std::max(part.num_jobs, 1)) {
    const auto rest = std::span(order).subspan(number * options.shard_size);
    const auto own = rest.first(std::min(options.shard_size, std::ssize(rest)));
    shards.push_back({number, own, SourceHash(own)});
    if (!IsFinished(dir, number, shards.back().sources)) continue;
    shards.pop_back();
    ++finished;
  }
  if (finished > 0) Log("going on after {} finished shards", finished);
  if (!shards.empty()) PackShards(options, job_options, data, shards, dir);
  if (part.job > 0) return;
  if (replaces) MoveShards(next, egs_dir, info);
  fs::remove_all(next);
  WriteLabels(lists, egs_dir, info);
  info.finished = true;
  info.Write(egs_dir);
}

}  // namespace timbre
