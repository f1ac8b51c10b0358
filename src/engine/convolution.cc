#include "engine/convolution.h"

#include <algorithm>
#include <cstring>

#include "engine/quantizer.h"

namespace timbre::engine {

namespace {

// Whether the convolution reads one position, and all that its stage reads has a row for each position, or one for all.
bool TakesPositionsAsFrames(const Graph& graph, const Stage& stage, const op::Conv& conv) {
  const Shape& output = graph.ShapeOf(stage.output);
  const auto fits = [&](Value value) {
    const Shape& shape = graph.ShapeOf(value);
    return shape.has_time ? shape.frequencies == output.frequencies : shape.frequencies == 0;
  };
  return conv.kernel_time * conv.kernel_freq * conv.stride_time * conv.stride_freq == 1 &&
         conv.pad_time + conv.pad_freq == 0 && output.has_time && output.frequencies > 1 &&
         stage.InputReads().size() == 1 && std::ranges::all_of(stage.Reads(), fits);
}

}  // namespace

Convolution::Convolution(const Kernels& kernels, const Graph& graph, Stage stage, const Method& method, Vector weights,
                         const Vector& bias)
    : kernels_(kernels),
      stage_(std::move(stage)),
      conv_(*graph.Nodes()[stage_.node].AsConvolution()),
      operands_(method.operands),
      transform_(method.transform),
      frames_in_one_(TakesPositionsAsFrames(graph, stage_, conv_) ? graph.ShapeOf(stage_.output).frequencies : 1),
      in_channels_(graph.ShapeOf(stage_.inputs[0]).channels),
      in_frequencies_(std::max<int64_t>(graph.ShapeOf(stage_.inputs[0]).frequencies, 1) / frames_in_one_),
      weights_(std::move(weights)),
      padding_(in_frequencies_ * in_channels_ * SizeOf(operands_)) {
  const int64_t reach = int64_t{conv_.kernel_freq - 1} * conv_.dilation_freq;
  for (int64_t start = -conv_.pad_freq; start + reach < in_frequencies_ + conv_.pad_freq; start += conv_.stride_freq) {
    Taps taps{0, 0, 0};
    for (int tap = conv_.kernel_freq - 1; tap >= 0; --tap) {
      const int64_t frequency = start + int64_t{tap} * conv_.dilation_freq;
      if (frequency >= 0 && frequency < in_frequencies_) taps = {tap, taps.count + 1, frequency};
    }
    taps_.push_back(taps);
  }
  Formula& after = stage_.after;
  after.scale.resize(conv_.channels, 1);
  after.shift.resize(conv_.channels, 0);
  for (size_t i = 0; i < bias.size(); ++i) after.shift[i] += bias[i] * after.scale[i];
  if (method.ranges != nullptr) Quantize(*method.ranges);
}

void Convolution::Quantize(const Tensor& ranges) {
  const InputQuantizer input(ranges);
  input.AppendTo(stage_.before);
  rounds_in_fp32_ = operands_ != Type::kU8;
  kernels_.map(RowsOf(input.zeros.data()), {padding_.data(), in_channels_ * SizeOf(operands_), operands_},
               in_frequencies_, in_channels_, {});

  WeightQuantizer quantizer(input, conv_, transform_, rounds_in_fp32_ ? nullptr : &kernels_);
  const int64_t given = conv_.FanIn(in_channels_);
  const int64_t made = given / conv_.kernel_time * quantizer.Planes();
  Vector components(made == given ? 0 : conv_.channels * made);
  const std::span whole = made == given ? weights_ : components;
  Formula& after = stage_.after;
  shift_by_frequency_.resize(taps_.size() * conv_.channels);
  // A whole vector of the last channels may be read.
  if (transform_ != Transform::kNone) odd_offsets_.resize(shift_by_frequency_.size() + kWidestPanel);
  for (int64_t out = 0; out < conv_.channels; ++out) {
    after.scale[out] *=
        quantizer.Quantize(out, std::span(weights_).subspan(out * given, given), whole.subspan(out * made, made));
    for (int64_t at = out; const Taps& taps : taps_) {
      const double excess = quantizer.Excess(taps.first, taps.count, 0);
      shift_by_frequency_[at] = static_cast<float>(after.shift[out] - after.scale[out] * excess);
      if (!odd_offsets_.empty())
        odd_offsets_[at] = static_cast<float>(excess - quantizer.Excess(taps.first, taps.count, 1));
      at += conv_.channels;
    }
  }
  if (made != given) weights_ = std::move(components);
}

View Convolution::ViewOf(const Workspace& space, Value value) const {
  View view = space.views[value];
  if (frames_in_one_ == 1) return view;
  view.origin *= frames_in_one_;
  view.frames *= frames_in_one_;
  view.frequencies = 1;
  view.time_stride = std::exchange(view.frequency_stride, 0);
  return view;
}

void Convolution::StageTile(const Workspace& space, int64_t begin, int64_t outputs, std::byte* staged,
                            int64_t pitch) const {
  const View in = Input(space);
  const int64_t step = conv_.stride_time / StagedStride();
  const int64_t rows = StagedFrames(outputs);
  const bool only_copies = in.type == Type::kU8 || (in.type == operands_ && !ChangesInput() && in.IsFrameDense());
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
    if (only_copies) {
      const int64_t run = pitch == StagedFrameBytes() && pitch == in.time_stride ? count : 1;
      for (int64_t i = 0; i < count; i += run) std::memcpy(to + i * pitch, in.At(time + i), run * padding_.size());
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

Epilogue Convolution::EpilogueAt(const Workspace& space, const Patch& patch) const {
  Epilogue epilogue{.channels = patch.channels, .function = stage_.after.Constants(patch.first_channel)};
  const bool along_frequency = OutFrequencies() > 1;
  const auto place = [&](Value value, Rows& rows, int64_t& step) {
    if (value < 0) return;
    const View view = ViewOf(space, value);
    rows = view.AlongTime(patch.time, patch.frequency, patch.first_channel, patch.step);
    step = along_frequency ? view.frequency_stride : rows.stride * kBlockRows * FramesOf(transform_);
  };
  place(stage_.output, epilogue.out, epilogue.out_step);
  place(stage_.after.factor, epilogue.function.factor, epilogue.factor_step);
  place(stage_.after.addend, epilogue.function.addend, epilogue.addend_step);
  if (!shift_by_frequency_.empty()) {
    epilogue.function.shift = &shift_by_frequency_[patch.frequency * conv_.channels + patch.first_channel];
    epilogue.shift_step = along_frequency ? conv_.channels : 0;
  }
  return epilogue;
}

}  // namespace timbre::engine
