#include "corpus/egs_packer.h"

#include <algorithm>
#include <future>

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

// For each shard, a hash that changes with the files that its utterances are in.
std::vector<uint64_t> SourceHashesOfShards(const std::vector<const Utterance*>& order, int64_t shard_size) {
  std::vector<uint64_t> sources;
  for (int64_t i = 0; i < std::ssize(order); ++i) {
    if (i % shard_size == 0) sources.push_back(0);
    sources.back() = Random(sources.back(), ItemFingerprint(order[i]->key, order[i]->location)).Next();
  }
  return sources;
}

// Writes shards one after another. A shard is finished once it has its index.
class ShardWriter {
 public:
  ShardWriter(fs::path dir, int64_t first_shard, std::vector<uint64_t> sources)
      : dir_(std::move(dir)), shard_(first_shard), sources_(std::move(sources)) {}

  template <class T>
  void Write(int64_t shard, const std::string& key, const T& object) {
    FinishBefore(shard);
    RequireValidKey(key);
    Archive().Write(key + " ");
    offsets_.push_back(Archive().Tell());
    index_ += Format("{} {}.ark:{}\n", key, ShardName(shard_), Archive().Tell());
    Codec<T>::Write(Archive(), object, /*binary=*/true);
  }

  void FinishBefore(int64_t shard) {
    for (; shard_ < shard; ++shard_) {
      const std::string path = dir_ / (ShardName(shard_) + ".ark");
      fs::remove(dir_ / (ShardName(shard_) + ".scp"));
      Archive().Commit();
      archive_.reset();
      ShardChecksums::Compute(path, std::exchange(offsets_, {}), sources_[shard_]).WriteBeside(path);
      WriteWholeFile(dir_ / (ShardName(shard_) + ".scp"), std::exchange(index_, {}));
    }
  }

 private:
  Output& Archive() { return archive_ ? *archive_ : archive_.emplace(dir_ / (ShardName(shard_) + ".ark")); }

  fs::path dir_;
  int64_t shard_;
  std::vector<uint64_t> sources_;
  std::optional<Output> archive_;
  std::string index_;
  std::vector<int64_t> offsets_;
};

bool IsFinished(const fs::path& dir, int64_t shard, uint64_t sources) {
  if (!fs::exists(dir / (ShardName(shard) + ".scp"))) return false;
  const std::optional<ShardChecksums> stored = ShardChecksums::ReadBeside(dir / (ShardName(shard) + ".ark"));
  return stored && stored->sources == sources;
}

// Returns how many shards an earlier run of the same plan finished from the same `sources`, and removes those of any
// other plan.
int64_t PrepareEgsDir(const fs::path& dir, const EgsInfo& info, const std::vector<uint64_t>& sources = {}) {
  if (!IsEgsDir(dir) && fs::exists(dir / "utt2spk"))
    throw Error("{} is a data directory. Choose another for the egs", Quote(dir.string()));
  EgsInfo earlier = IsEgsDir(dir) ? EgsInfo::Read(dir) : EgsInfo();
  int64_t finished = 0;
  if (earlier.plan == info.plan && !earlier.finished) {
    while (finished < std::ssize(sources) && IsFinished(dir, finished, sources[finished])) ++finished;
    Log("going on after {} finished shards", finished);
  } else if (earlier.num_shards > 0) {
    earlier.finished = false;
    earlier.plan.clear();
    earlier.Write(dir);
    for (int shard = 0; shard < earlier.num_shards; ++shard) {
      for (const char* ending : {".scp", ".sums", ".ark"}) fs::remove(dir / (ShardName(shard) + ending));
    }
  }
  info.Write(dir);
  return finished;
}

void MoveShards(const fs::path& from, const fs::path& to, const EgsInfo& info) {
  PrepareEgsDir(to, info);
  for (int shard = 0; shard < info.num_shards; ++shard) {
    for (const char* ending : {".ark", ".sums", ".scp"})
      fs::rename(from / (ShardName(shard) + ending), to / (ShardName(shard) + ending));
  }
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

void PackEgs(const EgsOptions& options, const JobOptions& job_options, const std::string& data_dir,
             const std::string& egs_dir) {
  if (IsEgsDir(data_dir)) throw Error("{} is packed already. Give the data directory", Quote(data_dir));
  const DataDir data = DataDir::Read(data_dir, options.input);
  const DataLists lists = DataLists::Read(data_dir);
  const std::vector<const Utterance*> order = PackingOrder(data, lists, options.seed);
  EgsInfo info{.features = data.holds_features,
               .num_shards = static_cast<int>((std::ssize(order) - 1) / options.shard_size + 1),
               .plan = PlanHash(data, options)};
  MakeDirectories(egs_dir);
  const std::optional<Descriptor> lock = OpenLocked(fs::path(egs_dir) / ".lock");
  if (!lock) throw Error("another nnet-get-egs is writing {}. Wait for it", Quote(egs_dir));
  // Finished egs are kept until their replacement is complete.
  const bool replaces = IsEgsDir(egs_dir) && EgsInfo::Read(egs_dir).finished;
  const fs::path next = fs::path(egs_dir) / ".next";
  const fs::path dir = replaces ? next : fs::path(egs_dir);
  MakeDirectories(dir);
  const std::vector<uint64_t> sources = SourceHashesOfShards(order, options.shard_size);
  // The last shard is always rewritten, because a TableJob with no items is an error.
  const int64_t first_shard = std::min<int64_t>(PrepareEgsDir(dir, info, sources), info.num_shards - 1);

  ShardWriter writer(dir, first_shard, sources);
  TableJob job(job_options, {.rxfilename = data_dir}, std::ssize(order) - first_shard * options.shard_size);
  std::shared_future<AudioSource> recording;
  for (int64_t i = first_shard * options.shard_size; i < std::ssize(order); ++i) {
    const Utterance& utterance = *order[i];
    if (!recording.valid() || utterance.location != order[i - 1]->location)
      recording = std::async(std::launch::deferred, [&] { return ReadObject<AudioSource>(utterance.location); });
    job.Add(utterance.key, data_dir, [&, recording, shard = i / options.shard_size]() -> OrderedPool::Delivery {
      if (data.holds_features) {
        return [&, shard, features = ReadObject<Matrix>(utterance.location)] {
          if (!options.compress) return writer.Write(shard, utterance.key, features);
          writer.Write(shard, utterance.key, CompressedMatrix{features, Compression::kAutomatic});
        };
      }
      AudioSource source = recording.get();
      source.excerpt = utterance.excerpt;
      Wave wave = Decoder(source, options.channels).ReadAll();
      if (options.sample_frequency > 0) wave = Resample(std::move(wave), options.sample_frequency);
      return [&, shard, wave = std::move(wave)] { writer.Write(shard, utterance.key, wave); };
    });
  }
  job.Finish();
  writer.FinishBefore(info.num_shards);
  if (replaces) MoveShards(next, egs_dir, info);
  fs::remove_all(next);
  WriteLabels(lists, egs_dir, info);
  info.finished = true;
  info.Write(egs_dir);
}

}  // namespace timbre
