#include "train/objective/device_front_end.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/fft_irfft.h>
#include <ATen/ops/fft_rfft.h>

#include <algorithm>
#include <bit>

#include "audio/effects.h"

namespace timbre {

namespace {

std::vector<ChunkRecord> RecordsOf(std::span<const RawChunk> chunks) {
  std::vector<ChunkRecord> records;
  int32_t wet_rows = 0;
  int32_t sound_rows = 0;
  for (const RawChunk& chunk : chunks) {
    const Effects& effects = chunk.effects;
    records.push_back(
        {.samples = static_cast<int32_t>(chunk.samples.size()),
         .frames = static_cast<int32_t>(chunk.frames),
         .wet_row = effects.response.empty() ? -1 : wet_rows++,
         .wet_start = static_cast<int32_t>(HighestPeak(effects.response)),
         .sound_row = effects.sound.empty() ? -1 : sound_rows++,
         .sound_power_ratio = effects.sound.empty() ? 0 : static_cast<float>(std::pow(10, -effects.snr_db / 10)),
         .gain = effects.gain});
  }
  return records;
}

std::vector<uint8_t> MasksOf(std::span<const RawChunk> chunks, int64_t frames, int64_t bands) {
  std::vector<uint8_t> masked(chunks.size() * (frames + bands));
  for (auto row = masked.begin(); const RawChunk& chunk : chunks) {
    for (const auto& [first, end] : chunk.masks.frames) std::fill(row + first, row + end, 1);
    for (const auto& [first, end] : chunk.masks.bands) std::fill(row + frames + first, row + frames + end, 1);
    row += frames + bands;
  }
  return masked;
}

int64_t Longest(const std::vector<const Vector*>& vectors) {
  int64_t longest = 0;
  for (const Vector* vector : vectors) longest = std::max(longest, std::ssize(*vector));
  return longest;
}

float* MemoryOf(const at::Tensor& tensor) { return tensor.defined() ? tensor.data_ptr<float>() : nullptr; }

}  // namespace

DeviceFrontEnd::DeviceFrontEnd(const FrontEndOptions& options, const Placement& placement)
    : options_(options), placement_(placement) {
  const FeatureTables tables(options.features);
  Vector roots;
  for (const FeatureTables::Root& root : tables.roots) roots.insert(roots.end(), {root.re, root.im});
  std::vector<int64_t> bins;
  Vector weights;
  for (const FeatureTables::Band& band : tables.bands) {
    bins.insert(bins.end(), {band.first_bin, std::ssize(band.weights), std::ssize(weights)});
    weights.insert(weights.end(), band.weights.begin(), band.weights.end());
  }
  window_ = placement.ToDevice(tables.window, {std::ssize(tables.window)});
  roots_ = placement.ToDevice(roots, {std::ssize(roots)});
  band_bins_ = placement.ToDevice(bins);
  band_weights_ = placement.ToDevice(weights, {std::ssize(weights)});
}

at::Tensor DeviceFrontEnd::Rows(const std::vector<const Vector*>& vectors, int64_t width) const {
  if (vectors.empty()) return {};
  Matrix rows(std::ssize(vectors), width);
  for (int64_t row = 0; row < rows.Rows(); ++row) std::ranges::copy(*vectors[row], rows.Row(row).begin());
  return placement_.ToDevice(rows.Values(), {rows.Rows(), width});
}

at::Tensor DeviceFrontEnd::Augmented(std::span<const RawChunk> chunks, const at::Tensor& records) const {
  std::vector<const Vector*> samples;
  std::vector<const Vector*> responses;
  std::vector<const Vector*> sounds;
  std::vector<const Vector*> dithers;
  std::vector<int64_t> reverberated;
  for (const RawChunk& chunk : chunks) {
    if (!chunk.effects.response.empty()) {
      responses.push_back(&chunk.effects.response);
      reverberated.push_back(std::ssize(samples));
    }
    if (!chunk.effects.sound.empty()) sounds.push_back(&chunk.effects.sound);
    if (!chunk.dither.empty()) dithers.push_back(&chunk.dither);
    samples.push_back(&chunk.samples);
  }
  const int64_t width = Longest(samples);
  const auto wet_width = static_cast<int64_t>(std::bit_ceil<uint64_t>(width + Longest(responses)));
  at::Tensor audio = Rows(samples, width);
  at::Tensor wet;
  if (!responses.empty()) {
    // Rows are repeated up to a power of two, since the FFT plans anew for each count.
    reverberated.resize(std::bit_ceil(reverberated.size()), reverberated.back());
    responses.resize(reverberated.size(), responses.back());
    const at::Tensor dry = audio.index_select(0, placement_.ToDevice(reverberated));
    wet = at::fft_irfft(at::fft_rfft(dry, wet_width) * at::fft_rfft(Rows(responses, Longest(responses)), wet_width),
                        wet_width)
              .contiguous();
  }
  const at::Tensor sound_rows = Rows(sounds, width);
  const at::Tensor dither_rows = Rows(dithers, width);
  Accelerator::For(placement_.device)
      .Launch(AugmentKernel{std::ssize(chunks), width, wet_width, static_cast<const ChunkRecord*>(records.data_ptr()),
                            MemoryOf(audio), MemoryOf(wet), MemoryOf(sound_rows), MemoryOf(dither_rows), kFullScale - 1,
                            options_.features.full_scale / kFullScale});
  return audio;
}

at::Tensor DeviceFrontEnd::Compute(std::span<const RawChunk> chunks, int64_t frames) const {
  const FeatureOptions& how = options_.features;
  const int64_t batch = std::ssize(chunks);
  const std::vector<ChunkRecord> host_records = RecordsOf(chunks);
  const std::vector<uint8_t> host_masks = MasksOf(chunks, frames, how.Dim());
  const at::Tensor records = placement_.BytesToDevice(std::as_bytes(std::span(host_records)));
  const at::Tensor masks = placement_.BytesToDevice(std::as_bytes(std::span(host_masks)));
  const auto* const each = static_cast<const ChunkRecord*>(records.data_ptr());
  const at::Tensor audio = Augmented(chunks, records);
  at::Tensor features = audio.new_empty({batch, frames, how.Dim()});
  Accelerator& device = Accelerator::For(placement_.device);
  device.Launch(FilterBankKernel{.batch = batch,
                                 .frames = frames,
                                 .width = audio.size(1),
                                 .chunks = each,
                                 .audio = MemoryOf(audio),
                                 .length = how.FrameLength(),
                                 .shift = how.FrameShift(),
                                 .fft_bits = std::countr_zero<unsigned>(how.FftLength()),
                                 .snip_edges = how.snip_edges,
                                 .remove_offset = how.remove_dc_offset,
                                 .preemphasis = how.preemphasis,
                                 .window = MemoryOf(window_),
                                 .roots = MemoryOf(roots_),
                                 .bands = how.Dim(),
                                 .band_bins = band_bins_.const_data_ptr<int64_t>(),
                                 .band_weights = MemoryOf(band_weights_),
                                 .features = MemoryOf(features)});
  device.Launch(FinishChunkKernel{batch, frames, how.Dim(), each, static_cast<int>(options_.normalization),
                                  masks.const_data_ptr<uint8_t>(), MemoryOf(features)});
  return features;
}

}  // namespace timbre
