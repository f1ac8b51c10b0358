#include "diarize/speech_detection.h"

#include <algorithm>
#include <cmath>

#include "base/log.h"

namespace timbre {

namespace {

// Decibels above one step of 16-bit audio, of each `frame` samples with their neighbours. A high-pass filter at about
// 200 Hz first takes out offsets and hum.
std::vector<double> Levels(Decoder& audio, int64_t frame) {
  const double keep = std::exp(-2 * std::numbers::pi * 200 / audio.Rate());
  std::vector<double> powers(audio.NumSamples() / frame);
  double last = 0;
  double filtered = 0;
  constexpr int64_t kBlock = 3000;
  for (int64_t first = 0; first < std::ssize(powers); first += kBlock) {
    const int64_t count = std::min(kBlock, std::ssize(powers) - first);
    const Vector samples = audio.Read(first * frame, count * frame).samples;
    if (first == 0) last = samples[0];
    for (int64_t i = 0; i < count * frame; ++i) {
      filtered = keep * filtered + (samples[i] - std::exchange(last, samples[i])) + 1e-20;  // Never subnormal.
      powers[first + i / frame] += filtered * filtered / static_cast<double>(frame);
    }
  }
  std::vector<double> levels;
  for (size_t i = 0; i < powers.size(); ++i) {
    const double around = powers[i - (i > 0 ? 1 : 0)] + powers[i] + powers[std::min(i + 1, powers.size() - 1)];
    levels.push_back(10 * std::log10(around / 3 + 1e-6));
  }
  return levels;
}

// Infinite for silence, and for a sound as steady as a fan's.
double ThresholdOf(std::vector<double> levels, double share) {
  constexpr double kDigitalSilence = -10;
  constexpr double kLeastRange = 10;
  constexpr double kWidestRange = 50;
  std::erase_if(levels, [](double level) { return level < kDigitalSilence; });
  if (levels.empty()) return INFINITY;
  std::ranges::sort(levels);
  const double quiet = levels[levels.size() / 20];
  // However little of the recording is speech, it is among the frames that stand out.
  const int64_t standing_out = levels.end() - std::ranges::lower_bound(levels, quiet + kLeastRange);
  if (standing_out == 0) return INFINITY;
  const double loud = levels.rbegin()[standing_out / 10];
  return std::max(std::lerp(std::max(quiet, loud - kWidestRange), loud, share), quiet + kLeastRange / 2);
}

}  // namespace

void SpeechOptions::Register(Options& options) {
  options.Add("speech-level", &level,
              "Speech is louder than this, from 0, the recording's quiet level, to 1, its loud one", {0, 1});
  options.Add("min-pause-seconds", &min_pause_seconds, "Shorter pauses are speech", {0});
  options.Add("min-speech-seconds", &min_speech_seconds, "Shorter sounds are not", {0});
  options.Add("pad-seconds", &pad_seconds, "Added at both ends of speech", {0});
}

std::vector<TimeSpan> DetectSpeech(Decoder& audio, const SpeechOptions& options) {
  const int64_t frame = audio.Rate() / 100;
  const double step = static_cast<double>(frame) / audio.Rate();
  const std::vector<double> levels = Levels(audio, frame);
  const double threshold = ThresholdOf(levels, options.level);
  std::vector<TimeSpan> speech;
  for (int64_t i = 0; i < std::ssize(levels); ++i) {
    if (levels[i] >= threshold) speech.push_back({i * step, (i + 1) * step});
  }
  speech = Merged(std::move(speech), options.min_pause_seconds);
  std::erase_if(speech, [&](const TimeSpan& span) { return span.Seconds() < options.min_speech_seconds; });
  for (auto& [start, end] : speech) {
    start = std::round(1000 * std::max(start - options.pad_seconds, 0.0)) / 1000;
    end = std::floor(1000 * std::min(end + options.pad_seconds, std::ssize(levels) * step) + 1e-6) / 1000;
  }
  return Merged(std::move(speech), 0);
}

void DetectSpeechInTable(const std::string& rspecifier, const SpeechOptions& options, const ChannelOptions& channels,
                         const JobOptions& job, const std::string& wxfilename) {
  TableReader<AudioSource> reader(rspecifier);
  Output output(wxfilename);
  const auto detect = [&](const std::string&, const AudioSource& source) {
    Decoder audio(source, channels);
    return DetectSpeech(audio, options);
  };
  ForEachItem(reader, job, detect, [&](const std::string& recording, const std::vector<TimeSpan>& speech) {
    if (speech.empty()) Warn("{} has no speech", Quote(recording));
    WriteSegments(output, recording, speech);
  });
  output.Commit();
}

}  // namespace timbre
