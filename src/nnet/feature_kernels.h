// GPU kernels for augmentation and filter-bank features, which must match the CPU front end. See thread_group.h.
#pragma once

#include "nnet/thread_group.h"

namespace timbre {

// The kernels' parameters for one chunk.
struct ChunkRecord {
  int32_t samples = 0;
  int32_t frames = 0;
  int32_t wet_row = -1;         // The chunk's row in the reverberated (wet) audio, or -1.
  int32_t wet_start = 0;        // The offset that aligns that row with the dry audio.
  int32_t sound_row = -1;       // The row of the sound to add, or -1.
  float sound_power_ratio = 0;  // The sound's power divided by the speech's.
  float gain = 1;
};

// Augments a chunk in place as Augmenter::Apply does, and then adds dither.
struct AugmentKernel {
  int64_t batch = 0;
  int64_t width = 0;  // The row length of every array but `wet`.
  int64_t wet_width = 0;
  const ChunkRecord* chunks = nullptr;
  float* audio = nullptr;
  const float* wet = nullptr;
  const float* sounds = nullptr;
  const float* dither = nullptr;  // May be null.
  float least_ceiling = 0;
  float scale = 1;  // Converts samples to the front end's amplitude range.

  int64_t Items() const { return batch; }
  static int64_t ScratchSize() { return 0; }

  template <class ThreadGroup>
  TIMBRE_HOST_DEVICE void operator()(int64_t row, const ThreadGroup& group) const {
    const ChunkRecord chunk = chunks[row];
    float* const own = audio + row * width;
    const bool reverberated = chunk.wet_row >= 0;
    const float* const other = reverberated           ? wet + chunk.wet_row * wet_width + chunk.wet_start
                               : chunk.sound_row >= 0 ? sounds + chunk.sound_row * width
                                                      : own;
    float peak = 0;
    float energy = 0;
    float other_energy = 0;
    for (int i = group.Index(); i < chunk.samples; i += group.Size()) {
      peak = fmaxf(peak, fabsf(own[i]));
      energy += own[i] * own[i];
      other_energy += other[i] * other[i];
    }
    const float ceiling = fmaxf(least_ceiling, group.Max(peak));
    energy = group.Sum(energy) * (reverberated ? 1 : chunk.sound_power_ratio);
    other_energy = group.Sum(other_energy);
    const float level = other_energy > 1e-30F * chunk.samples ? sqrtf(energy) / sqrtf(other_energy) : 0;

    peak = 0;
    for (int i = group.Index(); i < chunk.samples; i += group.Size()) {
      own[i] = (reverberated ? 0 : own[i]) + level * other[i];
      peak = fmaxf(peak, fabsf(own[i]));
    }
    const float gain = fminf(chunk.gain, ceiling / fmaxf(group.Max(peak), 1));
    for (int i = group.Index(); i < chunk.samples; i += group.Size())
      own[i] = (own[i] * gain + (dither != nullptr ? dither[row * width + i] : 0)) * scale;
  }
};

// Kaldi's log filter banks for one frame.
struct FilterBankKernel {
  int64_t batch = 0;
  int64_t frames = 0;
  int64_t width = 0;
  const ChunkRecord* chunks = nullptr;
  const float* audio = nullptr;
  int length = 0;
  int shift = 0;
  int fft_bits = 0;
  bool snip_edges = true;
  bool remove_offset = true;
  float preemphasis = 0;
  const float* window = nullptr;
  const float* roots = nullptr;  // exp(-2 pi i k / n), as pairs.
  int bands = 0;
  const int64_t* band_bins = nullptr;   // [bands, 3]: the first bin, the count of bins, and where its weights start.
  const float* band_weights = nullptr;  // The bands' weights, concatenated.
  float* features = nullptr;            // [batch, frames, bands]

  int64_t Items() const { return batch * frames; }
  int64_t ScratchSize() const { return int64_t{2} << fft_bits; }

  template <class ThreadGroup>
  TIMBRE_HOST_DEVICE void operator()(int64_t item, const ThreadGroup& group) const {
    constexpr float kFloor = 1.1920929e-7F;
    const ChunkRecord chunk = chunks[item / frames];
    if (item % frames >= chunk.frames) return;
    float* const re = group.Scratch();
    float* const im = re + (1 << fft_bits);
    Load(audio + item / frames * width, chunk.samples, static_cast<int>(item % frames), group, re, im);
    Transform(group, re, im);
    for (int64_t band = group.Index(); band < bands; band += group.Size()) {
      const int64_t* const bins = band_bins + 3 * band;
      float sum = 0;
      for (int64_t i = 0, k = bins[0]; i < bins[1]; ++i, ++k)
        sum += band_weights[bins[2] + i] * (re[k] * re[k] + im[k] * im[k]);
      features[item * bands + band] = logf(sum < kFloor ? kFloor : sum);
    }
  }

  // Writes the windowed frame to `re` and `im` in bit-reversed order.
  template <class ThreadGroup>
  TIMBRE_HOST_DEVICE void Load(const float* samples, int count, int frame, const ThreadGroup& group, float* re,
                               float* im) const {
    const int start = frame * shift + (snip_edges ? 0 : shift / 2 - length / 2);
    const auto sample = [&](int i) {
      if (start + i >= 0 && start + i < count) return samples[start + i];
      const int folded = ((start + i) % (2 * count) + 2 * count) % (2 * count);
      return samples[folded < count ? folded : 2 * count - 1 - folded];
    };
    float sum = 0;
    for (int i = group.Index(); i < length; i += group.Size()) sum += sample(i);
    const float mean = remove_offset ? group.Sum(sum) / length : 0;
    for (int i = group.Index(); i < 1 << fft_bits; i += group.Size()) {
      int place = 0;
      for (int bit = 0; bit < fft_bits; ++bit) place = 2 * place + (i >> bit & 1);
      re[place] = i < length ? (sample(i) - mean - preemphasis * (sample(i > 0 ? i - 1 : 0) - mean)) * window[i] : 0;
      im[place] = 0;
    }
    group.Sync();
  }

  // A radix-2 decimation-in-time FFT.
  template <class ThreadGroup>
  TIMBRE_HOST_DEVICE void Transform(const ThreadGroup& group, float* re, float* im) const {
    for (int stage = 0; stage < fft_bits; ++stage) {
      for (int pair = group.Index(); pair < 1 << (fft_bits - 1); pair += group.Size()) {
        const int within = pair & ((1 << stage) - 1);
        const int a = 2 * (pair - within) + within;
        const int b = a + (1 << stage);
        const float* const root = roots + (within << (fft_bits - stage));
        const float turned_re = re[b] * root[0] - im[b] * root[1];
        const float turned_im = re[b] * root[1] + im[b] * root[0];
        re[b] = re[a] - turned_re;
        im[b] = im[a] - turned_im;
        re[a] += turned_re;
        im[a] += turned_im;
      }
      group.Sync();
    }
  }
};

// Normalises a chunk's features in place, applies SpecAugment, and repeats them to the batch's length.
struct FinishChunkKernel {
  int64_t batch = 0;
  int64_t frames = 0;
  int64_t bands = 0;
  const ChunkRecord* chunks = nullptr;
  int normalization = 0;            // A Normalization, as an int.
  const uint8_t* masked = nullptr;  // [batch, frames + bands]
  float* features = nullptr;

  int64_t Items() const { return batch; }
  static int64_t ScratchSize() { return 0; }

  template <class ThreadGroup>
  TIMBRE_HOST_DEVICE void operator()(int64_t row, const ThreadGroup& group) const {
    const int64_t count = chunks[row].frames;
    const uint8_t* const hidden = masked + row * (frames + bands);
    for (int64_t band = group.Index(); band < bands; band += group.Size()) {
      float* const values = features + row * frames * bands + band;
      double sum = 0;
      double squares = 0;
      for (int64_t t = 0; t < count; ++t) sum += values[t * bands];
      const double mean = sum / count;
      for (int64_t t = 0; t < count; ++t) squares += (values[t * bands] - mean) * (values[t * bands] - mean);
      const double centre = normalization > 0 ? mean : 0;
      const double deviation = normalization == 2   ? sqrt(fmax(squares / count, 1e-10))
                               : normalization == 3 ? sqrt(squares / (count > 1 ? count - 1 : 1) + 1e-7)
                                                    : 1;
      for (int64_t t = 0; t < count; ++t) {
        const double value = hidden[t] != 0 || hidden[frames + band] != 0 ? mean : values[t * bands];
        values[t * bands] = static_cast<float>((value - centre) / deviation);
      }
      for (int64_t t = count; t < frames; ++t) values[t * bands] = values[(t - count) * bands];
    }
  }
};

}  // namespace timbre
