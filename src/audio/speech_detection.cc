#include "audio/speech_detection.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "table/dot.h"

namespace timbre {

namespace {

constexpr double kDigitalSilence = -10;

// The energy and the voicing decision of each frame of about 10 ms.
struct FrameMeasures {
  std::vector<double> levels;  // Decibels above one step of 16-bit audio.
  std::vector<bool> voiced;
};

// Whether the last 40 ms of `low`, sampled at about 4 kHz, are periodic at a pitch between 60 and 500 Hz.
bool HasPitch(const Vector& low, double rate, double least_correlation) {
  const auto length = static_cast<size_t>(0.04 * rate);
  const auto longest = static_cast<size_t>(rate / 60);
  if (low.size() < length + longest) return false;
  const auto before = [&](size_t lag) { return std::span(low).subspan(low.size() - length - lag, length); };
  const double energy = Dot(before(0), before(0));
  bool has_gone_negative = false;  // A rumble correlates with itself at every short lag, and a voice does not.
  for (size_t lag = 1; lag <= longest; ++lag) {
    const double product = Dot(before(0), before(lag));
    has_gone_negative |= product < 0;
    if (has_gone_negative && lag >= rate / 500 && product > 0 &&
        product > least_correlation * std::sqrt(energy * Dot(before(lag), before(lag))))
      return true;
  }
  return false;
}

// A high-pass filter at about 200 Hz first removes DC offset and hum.
FrameMeasures MeasureFrames(const AudioView& audio, int64_t frame, double least_correlation) {
  constexpr int64_t kBlock = 3000;
  constexpr size_t kHeld = 1000;
  const double pole = std::exp(-2 * std::numbers::pi * 200 / audio.rate);
  const int64_t step = std::max<int64_t>(static_cast<int64_t>(audio.rate) / 4000, 1);
  const int64_t frames = audio.num_samples / frame;
  FrameMeasures measures;
  Vector samples;
  Vector low;
  double last = 0;
  double filtered = 0;
  int64_t left = 0;  // The input samples still to be summed into the last sample of `low`.
  for (int64_t number = 0; number < frames; ++number) {
    if (number % kBlock == 0) samples = audio.read(number * frame, std::min(kBlock, frames - number) * frame);
    if (number == 0) last = samples[0];
    double power = 0;
    for (const float sample : std::span(samples).subspan(number % kBlock * frame, frame)) {
      filtered = pole * filtered + (sample - std::exchange(last, sample)) + 1e-20;  // Avoids subnormals.
      power += filtered * filtered;
      if (left-- == 0) {
        low.push_back(0);
        left = step - 1;
      }
      low.back() += static_cast<float>(filtered);
    }
    if (low.size() > 2 * kHeld) low.erase(low.begin(), low.end() - kHeld);
    measures.levels.push_back(10 * std::log10(power / static_cast<double>(frame) + 1e-6));
    measures.voiced.push_back(least_correlation == 0 || HasPitch(low, audio.rate / step, least_correlation));
  }
  return measures;
}

// The runs of at least `shortest` frames for which `holds` is true, in frames.
template <class Holds>
std::vector<TimeSpan> Runs(size_t frames, double shortest, Holds holds) {
  std::vector<TimeSpan> runs;
  for (size_t first = 0, end = 0; first < frames; first = ++end) {
    while (end < frames && holds(end)) ++end;
    if (static_cast<double>(end - first) >= shortest)
      runs.push_back({static_cast<double>(first), static_cast<double>(end)});
  }
  return runs;
}

std::vector<bool> DilatedMask(size_t frames, const std::vector<TimeSpan>& runs, double margin) {
  std::vector<bool> marks(frames);
  const auto at = [&](double frame) { return marks.begin() + std::llround(std::clamp<double>(frame, 0, frames)); };
  for (const auto& [first, end] : runs) std::fill(at(first - margin), at(end + margin), true);
  return marks;
}

// Returns the energy threshold for speech, which is infinite for silence and for stationary noise such as a fan's.
double EnergyThreshold(std::vector<double> levels, double share) {
  constexpr double kLeastRange = 10;
  constexpr double kWidestRange = 50;
  std::erase_if(levels, [](double level) { return level < kDigitalSilence; });
  if (levels.empty()) return INFINITY;
  std::ranges::sort(levels);
  const double quiet = levels[levels.size() / 20];
  // The loud level comes only from frames well above the quiet level, so a recording may have very little speech.
  const int64_t num_loud = levels.end() - std::ranges::lower_bound(levels, quiet + kLeastRange);
  if (num_loud == 0) return INFINITY;
  const double loud = levels.rbegin()[num_loud / 10];
  return std::max(std::lerp(std::max(quiet, loud - kWidestRange), loud, share), quiet + kLeastRange / 2);
}

}  // namespace

void SpeechOptions::Register(Options& options) {
  options.Add("speech-level", &level,
              "Speech is louder than this, from 0, the recording's quiet level, to 1, its loud one", {0, 1});
  options.Add("pitch-correlation", &pitch_correlation,
              "Speech is near sound that repeats this well at a voice's pitch; 0 takes whispers too", {0, 1});
  options.Add("min-pause-seconds", &min_pause_seconds, "Shorter pauses are speech", {0});
  options.Add("min-speech-seconds", &min_speech_seconds, "Shorter sounds are not", {0});
  options.Add("pad-seconds", &pad_seconds, "Added at both ends of speech", {0});
}

SpeechActivity SpeechActivity::Of(const AudioView& audio, const SpeechOptions& options) {
  const int64_t frame = static_cast<int64_t>(audio.rate) / 100;
  const double step = static_cast<double>(frame) / audio.rate;
  const auto [levels, voiced] = MeasureFrames(audio, frame, options.pitch_correlation);
  const size_t frames = levels.size();
  const double threshold = EnergyThreshold(levels, options.level);
  // A vowel lasts 50 ms or more, and a consonant is within 300 ms of one.
  const auto near_voice =
      DilatedMask(frames, Runs(frames, 5, [&](size_t i) { return voiced[i] && levels[i] >= threshold; }), 30);
  std::vector<TimeSpan> sounds =
      MergeSpans(Runs(frames, 1, [&](size_t i) { return near_voice[i] && levels[i] >= threshold; }),
                 options.min_pause_seconds / step);
  std::erase_if(sounds, [&](const TimeSpan& run) { return run.Seconds() * step < options.min_speech_seconds; });
  const auto wanted = DilatedMask(frames, sounds, options.pad_seconds / step);
  // Digital silence would outweigh the rest of a window's features, so it is never bridged.
  const auto silent = DilatedMask(frames, Runs(frames, 3, [&](size_t i) { return levels[i] < kDigitalSilence; }), 1);
  std::vector<TimeSpan> speech = Runs(frames, 1, [&](size_t i) { return wanted[i] && !silent[i]; });
  for (auto& [start, end] : speech) {
    start = std::floor(1000 * start * step + 1e-6) / 1000;
    end = std::floor(1000 * end * step + 1e-6) / 1000;
  }
  return {speech, levels, step};
}

AudioView ConcatenateSpeech(const AudioView& audio, const std::vector<TimeSpan>& speech) {
  std::vector<std::pair<int64_t, int64_t>> spans;
  for (const auto& [start, end] : speech)
    spans.emplace_back(std::llround(start * audio.rate),
                       std::min<int64_t>(std::llround(end * audio.rate), audio.num_samples));
  return audio.Join(std::move(spans));
}

}  // namespace timbre
