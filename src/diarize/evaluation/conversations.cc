#include "diarize/evaluation/conversations.h"

#include <algorithm>
#include <filesystem>
#include <numeric>

#include "audio/resample.h"
#include "audio/speech_detection.h"
#include "base/log.h"
#include "base/random.h"
#include "corpus/data_dir.h"
#include "diarize/clustering/windows.h"
#include "table/reader.h"
#include "table/writer.h"

namespace timbre {

namespace {

// Hands out one speaker's audio with the silences removed, and never the same audio twice.
class SpeakerAudio {
 public:
  SpeakerAudio(std::string name, std::vector<const Utterance*> utterances)
      : name_(std::move(name)), waiting_(std::move(utterances)) {}

  const std::string& Name() const { return name_; }

  // Returns fewer than `count` samples once the speaker's audio runs out.
  Vector Take(size_t count, const ConversationOptions& options) {
    for (; held_.size() < count && !waiting_.empty(); waiting_.pop_back())
      WithContext(Quote(waiting_.back()->key), [&] { Read(*waiting_.back(), options); });
    const auto end = held_.begin() + static_cast<int64_t>(std::min(count, held_.size()));
    Vector taken(held_.begin(), end);
    held_.erase(held_.begin(), end);
    return taken;
  }

 private:
  void Read(const Utterance& utterance, const ConversationOptions& options) {
    AudioSource source = ReadObject<AudioSource>(utterance.location);
    source.excerpt = utterance.excerpt;
    Decoder audio(source, options.channels);
    const std::vector<TimeSpan> speech =
        DetectSpeech(audio.View(), {.level = 0.4, .pitch_correlation = 0, .pad_seconds = 0.05});
    const Vector samples = Resample(audio.ReadAll(), options.rate).samples;
    const auto at = [&](double seconds) {
      return samples.begin() + std::min<int64_t>(std::llround(seconds * options.rate), std::ssize(samples));
    };
    for (const auto& [start, end] : speech) held_.insert(held_.end(), at(start), at(end));
  }

  std::string name_;
  std::vector<const Utterance*> waiting_;
  Vector held_;
};

std::vector<SpeakerAudio> DrawSpeakers(const DataDir& data, int count, Random& random) {
  std::vector<int> speakers(data.speakers.size());
  std::iota(speakers.begin(), speakers.end(), 0);
  random.Shuffle(speakers);
  std::vector<SpeakerAudio> voices;
  for (const int speaker : std::span(speakers).first(count)) {
    std::vector<const Utterance*> own;
    for (const Utterance& utterance : data.utterances) {
      if (utterance.speaker == speaker) own.push_back(&utterance);
    }
    random.Shuffle(own);
    voices.emplace_back(data.speakers[speaker], std::move(own));
  }
  return voices;
}

// All speak once in order, then at random but never twice running. Stops early when too few speakers have audio left.
std::vector<Turn> SimulateConversation(std::vector<SpeakerAudio> voices, const ConversationOptions& options,
                                       Random& random, Wave& wave) {
  const size_t fewest = std::min<size_t>(voices.size(), 2);
  const auto samples_in = [&](double seconds) {
    return static_cast<size_t>(std::round(100 * seconds) * wave.rate / 100);
  };
  std::vector<Turn> turns;
  double speech_seconds = 0;
  double overlap_seconds = 0;
  for (size_t yet_to_speak = voices.size();
       voices.size() >= fewest && (yet_to_speak > 0 || wave.Seconds() < options.seconds);) {
    // The latest speaker is kept at the back of `voices`.
    const int64_t next = yet_to_speak > 0 || voices.size() == 1 ? 0 : random.Below(std::ssize(voices) - 1);
    yet_to_speak -= yet_to_speak > 0 ? 1 : 0;
    Vector speech =
        voices[next].Take(samples_in(random.Uniform(options.min_turn_seconds, options.max_turn_seconds)), options);
    speech.resize(samples_in(std::floor(100.0 * speech.size() / wave.rate) / 100));
    if (speech.size() < samples_in(options.min_turn_seconds)) {
      voices.erase(voices.begin() + next);
      continue;
    }
    size_t overlap = 0;
    const double length = static_cast<double>(speech.size()) / wave.rate;
    if (!turns.empty() && voices.size() > 1 && overlap_seconds < options.overlap_fraction * speech_seconds)
      overlap = samples_in(random.Uniform(0.2, 0.49) * std::min(length, turns.back().time.Seconds()));
    if (!turns.empty() && overlap == 0 && random.Uniform() >= options.gapless_fraction)
      wave.samples.resize(wave.samples.size() + samples_in(random.Uniform(0.2, 1)));
    overlap_seconds += static_cast<double>(overlap) / wave.rate;
    speech_seconds += length - static_cast<double>(overlap) / wave.rate;
    const size_t first = wave.samples.size() - overlap;
    const double start = static_cast<double>(first) / wave.rate;
    wave.samples.resize(first + speech.size());
    std::transform(speech.begin(), speech.end(), &wave.samples[first], &wave.samples[first],
                   [](float a, float b) { return std::clamp(a + b, -kFullScale, kFullScale - 1); });
    turns.push_back({{start, wave.Seconds()}, voices[next].Name()});
    std::rotate(voices.begin() + next, voices.begin() + next + 1, voices.end());
  }
  if (turns.empty()) throw Error("its speakers have less speech than one turn. Lower --min-turn-seconds");
  return turns;
}

}  // namespace

void ConversationOptions::Register(Options& options) {
  options.Add("num-conversations", &count, "How many", {1, 99'999});
  options.Add("seconds", &seconds, "Length of each, unless its speakers have less to say", {1, 36'000});
  options.Add("min-speakers", &min_speakers, "Fewest in one; the conversations go through all counts in turn", {1});
  options.Add("max-speakers", &max_speakers, "Most in one", {1});
  options.Add("min-turn-seconds", &min_turn_seconds, "Shortest turn", {0.1, 600});
  options.Add("max-turn-seconds", &max_turn_seconds, "Longest turn", {0.1, 600});
  options.Add("gapless-fraction", &gapless_fraction, "Share of turns that follow at once; the others wait 0.2 to 1 s",
              {0, 1});
  options.Add("overlap-fraction", &overlap_fraction, "About what share of the speech has two talking at once",
              {0, 0.3});
  options.Add("sample-frequency", &rate, "Of the conversations", {1000, 48'000});
  options.Add("seed", &seed, "Seed of all choices");
  channels.Register(options);
}

void MakeConversations(const std::string& data_dir, const ConversationOptions& options, const std::string& out_dir) {
  if (options.min_speakers > options.max_speakers || options.min_turn_seconds > options.max_turn_seconds)
    throw UsageError("a --min- option is above its --max- option");
  const DataDir data = DataDir::Read(data_dir, InputKind::kAudio);
  if (!data.shards.empty()) throw Error("{} holds egs. Give a data directory", Quote(data_dir));
  if (std::ssize(data.speakers) < options.max_speakers)
    throw Error("{} has only {} speakers. Lower --max-speakers", Quote(data_dir), data.speakers.size());
  if (std::filesystem::exists(out_dir + "/utt2spk"))
    throw Error("{} is a data directory, whose wav.scp would be lost. Give a new directory", Quote(out_dir));
  MakeDirectories(out_dir + "/wav");
  const FileKind own_list{"a list from make-conversations", R"((SPEAKER )?conversation\d{5})"};
  Output recordings(out_dir + "/wav.scp", own_list);
  Output rttm(out_dir + "/ref.rttm", own_list);
  Output speech(out_dir + "/speech.segments", own_list);
  double seconds = 0;
  for (int number = 0; number < options.count; ++number) {
    const std::string name = Format("conversation{:05}", number + 1);
    Random random(options.seed, "conversation", number);
    Wave wave{.rate = static_cast<double>(options.rate)};
    const int speakers = options.min_speakers + number % (options.max_speakers - options.min_speakers + 1);
    const auto turns = WithContext(
        name, [&] { return SimulateConversation(DrawSpeakers(data, speakers, random), options, random, wave); });
    const std::string path = std::filesystem::absolute(Format("{}/wav/{}.wav", out_dir, name));
    WriteObject(path, wave, true);
    recordings.Write(Format("{} {}\n", name, path));
    WriteRttm(rttm, name, turns);
    WriteSegments(speech, name, MergeSpans(TimesOf(turns), 0));
    seconds += wave.Seconds();
  }
  for (Output* output : {&rttm, &speech, &recordings}) output->Commit();
  Log("{} conversations, of {:.0f} s in all", options.count, seconds);
}

}  // namespace timbre
