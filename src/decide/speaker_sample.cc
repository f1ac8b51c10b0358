#include "decide/speaker_sample.h"

#include <algorithm>
#include <filesystem>

#include "backend/cosine.h"
#include "base/log.h"
#include "base/random.h"
#include "feat/feature_job.h"

namespace timbre {

namespace {

Voiceprint Hear(const Judge& judge, const Utterance& utterance) {
  Speech speech = ReadObject<Speech>(utterance.location);
  if (auto* audio = std::get_if<AudioSource>(&speech)) audio->excerpt = utterance.excerpt;
  return judge.Hear(utterance.key, std::move(speech));
}

void CheckUsable(const Judge& judge, const DataDir& data) {
  if (!data.shards.empty()) throw Error("{} holds egs. Give a data directory", Quote(data.path));
  if (data.holds_features) CheckStoredFeatures(data.path + "/feats.scp", judge.Network().Features());
}

// In rounds, each of which takes four utterances of every speaker, so that too many speakers still leave some pairs.
std::vector<const Utterance*> Choose(const DataDir& data, int64_t count) {
  std::vector<const Utterance*> order;
  for (const Utterance& utterance : data.utterances) order.push_back(&utterance);
  if (std::ssize(order) <= count) return order;
  Random("sample").Shuffle(order);
  std::vector<int64_t> taken(data.speakers.size());
  std::vector<std::tuple<int64_t, uint64_t, const Utterance*>> ranked;
  for (const Utterance* utterance : order)
    ranked.emplace_back(taken[utterance->speaker]++ / 4, Random("speaker", utterance->speaker).Next(), utterance);
  std::ranges::sort(ranked);
  order.resize(count);
  for (int64_t i = 0; i < count; ++i) order[i] = std::get<2>(ranked[i]);
  std::ranges::sort(order);
  return order;
}

// By utt2session, else by folder, else by file: the first by which most speakers have several. Otherwise by utterance.
std::vector<std::string> SessionsOf(const SpeakerSample& sample) {
  const std::string path = sample.data->path + "/utt2session";
  const Script listed = std::filesystem::exists(path) ? Script(path) : Script::Empty(path);
  std::array<std::vector<std::string>, 3> kinds;
  for (const Utterance* utterance : sample.utterances) {
    kinds[0].emplace_back(listed.Has(utterance->key) ? listed.Find(utterance->key)->value : "");
    kinds[1].push_back(std::filesystem::path(utterance->location).parent_path());
    kinds[2].push_back(utterance->location);
  }
  for (size_t kind = 0; kind < kinds.size(); ++kind) {
    const auto has_several = [&](const std::vector<int64_t>& rows) {
      return std::ranges::any_of(rows, [&](int64_t row) { return kinds[kind][row] != kinds[kind][rows[0]]; });
    };
    if (2 * std::ranges::count_if(sample.speakers.members, has_several) < sample.speakers.Size()) continue;
    Log("target trials cross {}", std::array{"sessions", "folders", "files, but no session is known"}[kind]);
    return kinds[kind];
  }
  Warn("most held-out speakers have one recording, so the share of misses is optimistic");
  return sample.prints.keys;
}

}  // namespace

void SpeakerSample::Add(const Utterance& utterance, const Voiceprint& print) {
  speakers.Add(data->speakers[utterance.speaker], prints.Size());
  owners.push_back(utterance.speaker);
  utterances.push_back(&utterance);
  prints.Add(utterance.key, print);
}

SpeakerSample SpeakerSample::Embed(const Judge& judge, const DataDir& data, int64_t count, const JobOptions& options) {
  CheckUsable(judge, data);
  SpeakerSample sample{&data};
  const std::vector<const Utterance*> chosen = Choose(data, count);
  TableJob job(options, {.rxfilename = data.path}, std::ssize(chosen));
  for (const Utterance* utterance : chosen) {
    job.Add(utterance->key, data.path, [&, utterance] {
      return [&, utterance, print = Hear(judge, *utterance)] { sample.Add(*utterance, print); };
    });
  }
  job.Finish();
  return sample;
}

SpeakerSample SpeakerSample::Read(const Judge& judge, const DataDir& data, const std::string& rspecifier) {
  CheckUsable(judge, data);
  const Embeddings table = Embeddings::Read(rspecifier);
  SpeakerSample sample{&data};
  for (const Utterance& utterance : data.utterances) {
    const int32_t row = table.keys.Find(utterance.key);
    if (row >= 0) sample.Add(utterance, {{table.rows.Row(row).begin(), table.rows.Row(row).end()}});
  }
  if (sample.utterances.empty()) throw Error("--train-vectors has no utterance of {}", Quote(data.path));
  const Utterance& first = *sample.utterances[0];
  Vector difference = WithContext(Quote(first.key), [&] { return Hear(judge, first).embedding; });
  const std::span<const float> given = table.rows.Row(table.keys.Find(first.key));
  if (given.size() == difference.size()) std::ranges::transform(difference, given, difference.begin(), std::minus());
  // Another precision stays well within this.
  if (given.size() != difference.size() || Dot(difference, difference) > 0.005 * Dot(given, given))
    throw Error("--train-vectors: {} is not what this model gives with these options. Extract them again",
                Quote(first.key));
  return sample;
}

TrialPairs SpeakerSample::AllPairs() const {
  const std::vector<std::string> sessions = SessionsOf(*this);
  TrialPairs pairs;
  for (int32_t first = 0; first < prints.Size(); ++first) {
    for (int32_t second = first + 1; second < prints.Size(); ++second) {
      const bool is_target = owners[first] == owners[second];
      if (!is_target || sessions[first] != sessions[second]) pairs.push_back({first, second, is_target});
    }
  }
  return pairs;
}

}  // namespace timbre
