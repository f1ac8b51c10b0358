#include "corpus/sound_bank.h"

#include <algorithm>

#include "audio/decoder.h"
#include "audio/effects.h"
#include "audio/resample.h"
#include "base/checksum.h"
#include "corpus/data_dir.h"
#include "corpus/data_import.h"
#include "corpus/egs.h"
#include "corpus/segments.h"
#include "table/reader.h"

namespace timbre {

SoundBank::SoundBank(const std::string& dir) {
  const fs::path root = dir;
  if (IsEgsDir(dir)) {
    for (const Utterance& utterance : DataDir::Read(dir, InputKind::kAudio).utterances)
      Add(utterance.key, {utterance.location});
  } else if (fs::exists(root / "segments")) {
    const Script recordings(root / "wav.scp");
    const Script segments(root / "segments");
    for (const ScriptLine& line : segments.Lines()) {
      WithContext(segments.Where(line), [&] {
        const Segment segment = Segment::Parse(line.value);
        Add(line.key, {std::string(FindRecording(recordings, segment).value), segment.excerpt});
      });
    }
  } else if (fs::exists(root / "wav.scp")) {
    const Script recordings(root / "wav.scp");
    for (const ScriptLine& line : recordings.Lines()) Add(line.key, {std::string(line.value)});
  } else {
    for (const std::string& path : FindAudioFiles(dir)) Add(path, {root / path});
  }
  if (sounds_.empty()) throw Error("{} holds no audio", Quote(dir));
}

void SoundBank::Add(std::string_view name, Sound sound) {
  fingerprint_ = StableHash(name, fingerprint_);
  sounds_.push_back(std::move(sound));
}

uint64_t SoundBank::ContentChecksum() const {
  constexpr size_t kMostSounds = 100'000;
  constexpr int64_t kBlockBytes = 1 << 20;
  const size_t step = (sounds_.size() - 1) / kMostSounds + 1;
  uint64_t hash = 0;
  for (size_t i = 0; i < sounds_.size(); i += step) {
    const auto& [location, excerpt] = sounds_[i];
    hash = Checksum(Format("{} {}", excerpt.start_seconds, excerpt.end_seconds), hash);
    if (i > 0 && location == sounds_[i - step].location) continue;
    try {
      const SourceBytes bytes(ReadObject<AudioSource>(location));
      for (int64_t at = 0; at < bytes.Size(); at += kBlockBytes)
        hash = Checksum(bytes.Text(at, std::min(kBlockBytes, bytes.Size() - at)), hash);
    } catch (const Error&) {
      continue;  // The error is reported when the sound is drawn.
    }
  }
  return hash;
}

// A silent draw is retried: as noise it would leave the speech clean, and as an impulse response erase it.
Vector SoundBank::Read(double seconds, double rate, bool from_start, Random& random) const {
  constexpr int kAttempts = 100;
  for (int attempt = 0;; ++attempt) {
    const Sound& sound = sounds_[random.Below(std::ssize(sounds_))];
    Wave wave = WithContext("a sound to add is bad (put a good one in its place, under the same name)", [&] {
      auto source = ReadObject<AudioSource>(sound.location);
      source.excerpt = sound.excerpt;
      Decoder decoder(source, {.channel = 0});
      const int64_t count = std::min(static_cast<int64_t>(std::ceil(seconds * decoder.Rate())), decoder.NumSamples());
      return decoder.Read(from_start ? 0 : random.Below(decoder.NumSamples() - count + 1), count);
    });
    Vector samples = wave.rate == rate ? std::move(wave.samples) : ConvertRate(wave.samples, wave.rate, rate);
    if (Peak(samples) > 0) return samples;
    if (attempt == kAttempts) throw Error("{} and the other sounds to add are silent", Quote(sound.location));
  }
}

Vector SoundBank::DrawExcerpt(int64_t count, double rate, Random& random) const {
  Vector samples = Read(count / rate, rate, /*from_start=*/false, random);
  const int64_t period = std::ssize(samples);
  samples.resize(count);
  for (int64_t i = period; i < count; ++i) samples[i] = samples[i - period];
  return samples;
}

Vector SoundBank::DrawResponse(double rate, Random& random) const {
  constexpr double kLongestSeconds = 4;
  return Read(kLongestSeconds, rate, /*from_start=*/true, random);
}

}  // namespace timbre
