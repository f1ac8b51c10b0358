#include "decide/speaker_sample.h"

#include <algorithm>
#include <filesystem>

#include "audio/resample.h"
#include "base/log.h"
#include "base/random.h"
#include "table/dot.h"

namespace timbre {

namespace {

constexpr double kMostCopiedSeconds = 30;

Speech Load(const Utterance& utterance) {
  Speech speech = ReadObject<Speech>(utterance.location);
  if (auto* audio = std::get_if<AudioSource>(&speech)) audio->excerpt = utterance.excerpt;
  return speech;
}

template <class Function>
std::optional<Voiceprint> UnlessTooLittleSpeech(Function embed) {
  try {
    return embed();
  } catch (const TooLittleSpeech&) {
    return std::nullopt;
  }
}

std::map<Condition, std::optional<Voiceprint>> EmbedCopies(const Verifier& verifier, const Utterance& utterance,
                                                           std::span<const Condition> conditions, bool is_copied) {
  const Speech speech = Load(utterance);
  std::map<Condition, std::optional<Voiceprint>> prints;
  prints[Condition::kAsIs] = UnlessTooLittleSpeech([&] { return verifier.Embed(utterance.key, speech); });
  for (const Condition condition : conditions) prints[condition] = std::nullopt;
  if (!is_copied || conditions.empty() || !prints[Condition::kAsIs]) return prints;
  if (!std::holds_alternative<AudioSource>(speech)) throw Error("it holds features, where audio is needed");
  Decoder decoder(std::get<AudioSource>(speech), verifier.EffectiveOptions().channels);
  const auto count = std::min(decoder.NumSamples(), static_cast<int64_t>(kMostCopiedSeconds * decoder.Rate()));
  const Wave wave =
      Resample(decoder.Read((decoder.NumSamples() - count) / 2, count), verifier.Network().Features().sample_frequency);
  for (const Condition condition : conditions) {
    Random random(utterance.key, NameOf(condition));
    Wave copy = Degrade(wave, condition, random);
    copy = {ConvertRate(copy.samples, copy.rate, wave.rate), wave.rate};
    prints[condition] = UnlessTooLittleSpeech([&] { return verifier.Embed(copy); });
  }
  return prints;
}

void CheckUsable(const Verifier& verifier, const DataDir& data) {
  if (!data.shards.empty()) throw Error("{} holds egs. Give a data directory", Quote(data.path));
  if (data.holds_features) CheckStoredFeatures({true, data.path + "/feats.scp"}, verifier.Network().Features());
}

// Takes four utterances of each speaker per round, so that target pairs remain even with very many speakers.
std::vector<const Utterance*> ChooseUtterances(const DataDir& data, int64_t count) {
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

// Returns each utterance's session: from utt2session, its folder or its file, whichever first gives most speakers
// several sessions. Failing that, each utterance is a session.
std::vector<std::string> SessionsOf(const SpeakerSample& sample) {
  const std::string path = sample.data->path + "/utt2session";
  const Script listed = std::filesystem::exists(path) ? Script(path) : Script::Empty(path);
  std::array<std::vector<std::string>, 3> kinds;
  std::vector<std::string> keys;
  Groups speakers;
  for (const Utterance* utterance : sample.utterances) {
    speakers.Add(sample.data->speakers[utterance->speaker], std::ssize(keys));
    keys.push_back(utterance->key);
    kinds[0].emplace_back(listed.Has(utterance->key) ? listed.Find(utterance->key)->value : "");
    kinds[1].push_back(std::filesystem::path(utterance->location).parent_path());
    kinds[2].push_back(utterance->location);
  }
  for (size_t kind = 0; kind < kinds.size(); ++kind) {
    const auto has_several = [&](const std::vector<int64_t>& rows) {
      return std::ranges::any_of(rows, [&](int64_t row) { return kinds[kind][row] != kinds[kind][rows[0]]; });
    };
    if (2 * std::ranges::count_if(speakers.members, has_several) < speakers.Size()) continue;
    Log("target trials cross {}",
        std::array{"sessions", "folders", "files. No sessions are known, so the miss rate may be optimistic"}[kind]);
    return kinds[kind];
  }
  Warn("most held-out speakers have one recording, so the share of misses is optimistic");
  return keys;
}

}  // namespace

void SpeakerSample::Add(const Utterance& utterance, const std::map<Condition, std::optional<Voiceprint>>& prints) {
  utterances.push_back(&utterance);
  for (const auto& [condition, print] : prints) {
    ConditionEmbeddings& own = copies[condition];
    own.rows.push_back(print ? static_cast<int32_t>(own.prints.Size()) : -1);
    if (!print) continue;
    own.speakers.Add(data->speakers[utterance.speaker], own.prints.Size());
    own.prints.Add(utterance.key, *print);
  }
}

SpeakerSample SpeakerSample::Embed(const Verifier& verifier, const DataDir& data, const SampleSize& size,
                                   const JobOptions& options) {
  CheckUsable(verifier, data);
  if (data.holds_features && !size.conditions.empty())
    throw Error("{} has no wav.scp. Degraded copies are made of the audio, so features will not do", Quote(data.path));
  SpeakerSample sample{&data};
  const std::vector<const Utterance*> chosen = ChooseUtterances(data, size.utterances);
  const std::vector<const Utterance*> copied =
      ChooseUtterances(data, std::min(size.copied_utterances, size.utterances));
  TableJob job(options, {.rxfilename = data.path}, std::ssize(chosen));
  for (const Utterance* utterance : chosen) {
    job.Add(utterance->key, data.path, [&, utterance] {
      const bool is_copied = std::ranges::binary_search(copied, utterance);
      return [&, utterance, prints = EmbedCopies(verifier, *utterance, size.conditions, is_copied)] {
        sample.Add(*utterance, prints);
      };
    });
  }
  job.Finish();
  std::vector<std::string> without_speech;
  for (size_t i = 0; i < sample.utterances.size(); ++i) {
    if (sample.AsIs().rows[i] < 0) without_speech.push_back(sample.utterances[i]->key);
  }
  if (without_speech.size() == sample.utterances.size())
    throw Error("no utterance of {} has {} s of speech. Give recordings of people talking", Quote(data.path),
                kMinSpeechSeconds);
  if (!without_speech.empty())
    Warn("{}: there is too little speech in {}", data.path, CountAndFirst(without_speech, "the utterances"));
  return sample;
}

SpeakerSample SpeakerSample::Read(const Verifier& verifier, const DataDir& data, const std::string& rspecifier) {
  CheckUsable(verifier, data);
  const Embeddings table = Embeddings::Read(rspecifier);
  SpeakerSample sample{&data};
  for (const Utterance& utterance : data.utterances) {
    const int32_t row = table.keys.Find(utterance.key);
    if (row >= 0)
      sample.Add(utterance, {{Condition::kAsIs, Voiceprint{{table.rows.Row(row).begin(), table.rows.Row(row).end()}}}});
  }
  if (sample.utterances.empty()) throw Error("--train-vectors has no utterance of {}", Quote(data.path));
  // An archive may not record its network, so the first embedding is recomputed, with and without speech detection.
  const Utterance& first = *sample.utterances[0];
  const std::span<const float> given = table.rows.Row(table.keys.Find(first.key));
  const auto is_given = [&](bool detect_speech) {
    SelectionOptions selection = verifier.EffectiveOptions().selection;
    selection.detect_speech = detect_speech;
    Vector difference =
        PendingUtterance(verifier.Network(), selection, first.key, Load(first), verifier.EffectiveOptions().channels)
            .Finish(verifier.Network());
    if (given.size() != difference.size()) return false;
    std::ranges::transform(difference, given, difference.begin(), std::minus());
    // Embeddings computed in another precision stay well within this tolerance.
    return Dot(difference, difference) <= 0.005 * Dot(given, given);
  };
  if (!WithContext("--train-vectors: " + Quote(first.key), [&] { return is_given(false) || is_given(true); }))
    throw Error("--train-vectors: {} is not what this model gives with these options. Extract them again",
                Quote(first.key));
  return sample;
}

TrialPairs SpeakerSample::AllPairs() const {
  const std::vector<std::string> sessions = SessionsOf(*this);
  TrialPairs pairs;
  for (int32_t first = 0; first < std::ssize(utterances); ++first) {
    for (int32_t second = first + 1; second < std::ssize(utterances); ++second) {
      const bool is_target = utterances[first]->speaker == utterances[second]->speaker;
      if (!is_target || sessions[first] != sessions[second]) pairs.push_back({first, second, is_target});
    }
  }
  return pairs;
}

SampleScorer::SampleScorer(const ScoringChain& chain, const SpeakerSample& sample, int num_threads)
    : chain_(chain), sample_(sample) {
  for (const auto& [condition, copies] : sample.copies)
    sides_[condition] =
        copies.prints.Size() == 0 ? PreparedEmbeddings() : copies.prints.PrepareFor(chain, nullptr, num_threads);
}

std::vector<ScoredTrial> SampleScorer::Score(const TrialPairs& pairs, Condition first, Condition second) const {
  const PreparedEmbeddings& enrolled = sides_.at(first);
  const PreparedEmbeddings& tested = sides_.at(second);
  const std::vector<int32_t>& enrolled_rows = sample_.copies.at(first).rows;
  const std::vector<int32_t>& tested_rows = sample_.copies.at(second).rows;
  std::vector<ScoredTrial> trials;
  for (const TrialPair& pair : pairs) {
    const int32_t a = enrolled_rows[pair.first];
    const int32_t b = tested_rows[pair.second];
    if (a < 0 || b < 0) continue;
    trials.push_back({chain_.Score(enrolled, a, tested, b),
                      chain_.BandOfTrial(enrolled, a, tested, b),
                      pair.is_target,
                      {sample_.utterances[pair.first]->speaker, sample_.utterances[pair.second]->speaker},
                      &enrolled.qualities[a],
                      &tested.qualities[b]});
  }
  return trials;
}

}  // namespace timbre
