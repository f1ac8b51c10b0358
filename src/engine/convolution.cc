#include "engine/convolution.h"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace timbre::engine {

namespace {

constexpr float kMaxInput = 255;
constexpr float kMaxWeight = 127;

// Rounds a number of magnitude below 2^22. Without SSE4 this is faster than the library's rounding.
float Rounded(float value) { return value + 0x1.8p23F - 0x1.8p23F; }

// The quantisation of one input channel: x becomes x / step + zero.
struct Quantizer {
  float step;
  float zero;
  float mean;  // The channel's mean, in steps.
};

// Input steps are folded into the weights, so a channel with a fine step gets coarse weights. Each channel's 8 bits
// therefore span the geometric mean of its own range and the widest range, as in SmoothQuant (Xiao et al. 2023).
// That also leaves headroom in a seldom active channel for values that calibration did not see.
std::vector<Quantizer> QuantizersFor(const Tensor& ranges) {
  const int64_t channels = ranges.shape[1];
  const auto low = [&](int64_t i) { return std::min(ranges.values[i], 0.0F); };
  const auto span = [&](int64_t i) { return std::max(ranges.values[channels + i], 0.0F) - low(i); };
  float widest = 1e-20F;
  for (int64_t i = 0; i < channels; ++i) widest = std::max(widest, span(i));
  std::vector<Quantizer> quantizers;
  for (int64_t i = 0; i < channels; ++i) {
    const float step = widest * std::sqrt(std::max(span(i) / widest, 1e-3F)) / kMaxInput;
    const float zero = span(i) > 0 ? Rounded(-low(i) / span(i) * kMaxInput) : 0;
    quantizers.push_back({step, zero, ranges.values[2 * channels + i] / step});
  }
  return quantizers;
}

}  // namespace

void AppendQuantizer(const Tensor& ranges, Formula& formula) {
  Vector scale;
  Vector zero;
  for (const Quantizer& quantizer : QuantizersFor(ranges)) {
    scale.push_back(1 / quantizer.step);
    zero.push_back(quantizer.zero);
  }
  formula.AppendAffine(scale, zero);
}

Convolution::Convolution(const Kernels& kernels, Stage stage, const op::Conv& conv, const Shape& input, Vector weights,
                         const Vector& bias, Type operands, const Tensor* ranges)
    : kernels_(kernels),
      stage_(std::move(stage)),
      conv_(conv),
      operands_(operands),
      in_channels_(input.channels),
      in_frequencies_(std::max<int64_t>(input.frequencies, 1)),
      weights_(std::move(weights)),
      padding_(in_frequencies_ * in_channels_ * SizeOf(operands)) {
  const int64_t reach = int64_t{conv.kernel_freq - 1} * conv.dilation_freq;
  for (int64_t start = -conv.pad_freq; start + reach < in_frequencies_ + conv.pad_freq; start += conv.stride_freq) {
    Taps taps{0, 0, 0};
    for (int tap = conv.kernel_freq - 1; tap >= 0; --tap) {
      const int64_t frequency = start + int64_t{tap} * conv.dilation_freq;
      if (frequency >= 0 && frequency < in_frequencies_) taps = {tap, taps.count + 1, frequency};
    }
    taps_.push_back(taps);
  }
  Formula& after = stage_.after;
  after.scale.resize(conv.channels, 1);
  after.shift.resize(conv.channels, 0);
  for (size_t i = 0; i < bias.size(); ++i) after.shift[i] += bias[i] * after.scale[i];
  if (ranges != nullptr) Quantize(*ranges);
}

void Convolution::Quantize(const Tensor& ranges) {
  const std::vector<Quantizer> quantizers = QuantizersFor(ranges);
  Vector zero;
  for (const Quantizer& quantizer : quantizers) zero.push_back(quantizer.zero);
  AppendQuantizer(ranges, stage_.before);
  rounds_in_fp32_ = operands_ != Type::kU8;
  kernels_.map(RowsOf(zero.data()), {padding_.data(), in_channels_ * SizeOf(operands_), operands_}, in_frequencies_,
               in_channels_, {});

  const int64_t width = in_channels_ / conv_.groups;
  const int64_t area = int64_t{conv_.kernel_freq} * conv_.kernel_time;
  Formula& after = stage_.after;
  shift_by_frequency_.resize(taps_.size() * conv_.channels);
  for (int64_t out = 0; out < conv_.channels; ++out) {
    const Quantizer* quantizer = &quantizers[out / (conv_.channels / conv_.groups) * width];
    float* const row = &weights_[out * width * area];
    float largest = 1e-30F;
    for (int64_t in = 0; in < width; ++in) {
      for (float& weight : std::span(row + in * area, area))
        largest = std::max(largest, std::abs(weight *= quantizer[in].step));
    }
    // For each frequency tap, the amount to subtract for the inputs' zero points and the weights' mean rounding error.
    std::vector<double> corrections(conv_.kernel_freq);
    float* weight = row;
    for (int64_t in = 0; in < width; ++in) {
      for (double& correction : corrections) {
        for (int tap = 0; tap < conv_.kernel_time; ++tap, ++weight) {
          const float exact = *weight * (kMaxWeight / largest);
          *weight = Rounded(exact);
          correction += *weight * quantizer[in].zero + (*weight - exact) * quantizer[in].mean;
        }
      }
    }
    after.scale[out] *= largest / kMaxWeight;
    for (size_t frequency = 0; frequency < taps_.size(); ++frequency) {
      double shift = after.shift[out];
      for (int i = 0; i < taps_[frequency].count; ++i)
        shift -= after.scale[out] * corrections[taps_[frequency].first + i];
      shift_by_frequency_[frequency * conv_.channels + out] = static_cast<float>(shift);
    }
  }
}

void Convolution::StageTile(const Workspace& space, int64_t begin, int64_t outputs, std::byte* staged,
                            int64_t pitch) const {
  const View& in = Input(space);
  const int64_t step = conv_.stride_time / StagedStride();
  const int64_t rows = StagedFrames(outputs);
  for (int64_t row = 0, count = 0; row < rows; row += count) {
    int64_t time = begin * conv_.stride_time - conv_.PadBefore() + row * step;
    const bool inside = time >= 0 && time < in.frames;
    count = inside && step == 1 ? std::min(rows - row, in.frames - time) : 1;
    std::byte* const to = staged + row * pitch;
    if (!inside && conv_.time_padding != op::Padding::kReflect) {
      std::memcpy(to, padding_.data(), padding_.size());
      continue;
    }
    if (!inside) time = time < 0 ? -time : 2 * (in.frames - 1) - time;
    if (in.type == Type::kU8) {
      for (int64_t i = 0; i < count; ++i) std::memcpy(to + i * pitch, in.At(time + i), padding_.size());
      continue;
    }
    const View out{to, time, 0, in_frequencies_, in_channels_, pitch, in_channels_ * SizeOf(operands_), operands_};
    stage_.before.Apply(kernels_, space, in, out, time, time + count);
    for (int64_t i = 0; rounds_in_fp32_ && i < count; ++i) {
      for (float& value : std::span(reinterpret_cast<float*>(to + i * pitch), in_frequencies_ * in_channels_))
        value = Rounded(std::clamp(value, 0.0F, kMaxInput));
    }
  }
}

Convolution::Epilogue::Epilogue(const Convolution& convolution, const Workspace& space, const Patch& patch)
    : kernels_(convolution.kernels_),
      frames_(patch.frames),
      channels_(patch.channels),
      function_(convolution.stage_.after.Constants(patch.first_channel)) {
  const auto place = [&](Value value, Rows& rows, int64_t& step) {
    if (value < 0) return;
    rows = space.views[value].AlongTime(patch.time, 0, patch.first_channel, patch.step);
    step = space.views[value].frequency_stride;
  };
  place(convolution.stage_.output, out_, out_step_);
  place(convolution.stage_.after.factor, function_.factor, factor_step_);
  place(convolution.stage_.after.addend, function_.addend, addend_step_);
  if (convolution.shift_by_frequency_.empty()) return;
  function_.shift = &convolution.shift_by_frequency_[patch.first_channel];
  shift_step_ = convolution.conv_.channels;
}

}  // namespace timbre::engine
