// A convolution runs on tiles of frames. Each tile's input is first staged: padded, and converted to the operand type.
// After the matrix product, an epilogue applies the fused pointwise operations while the sums are still in the cache.
#pragma once

#include "engine/step.h"
#include "graph/safetensors.h"

namespace timbre::engine {

// Appends to `formula` the scale and zero point that quantise an input with these ranges to 8 bits.
void AppendQuantizer(const Tensor& ranges, Formula& formula);

// The parts of a convolution that our own kernels and oneDNN share: staging, quantisation and the epilogue.
class Convolution {
 public:
  // With `ranges` (see Model::calibration) the convolution is quantised to 8 bits. If the kernels have no 8-bit
  // product, the numbers are rounded in the same way but multiplied in fp32.
  Convolution(const Kernels& kernels, Stage stage, const op::Conv& conv, const Shape& input, Vector weights,
              const Vector& bias, Type operands, const Tensor* ranges);

  const Kernels& KernelSet() const { return kernels_; }
  const op::Conv& Conv() const { return conv_; }
  Type Operands() const { return operands_; }
  int64_t InChannels() const { return in_channels_; }
  int64_t InFrequencies() const { return in_frequencies_; }
  int64_t OutFrequencies() const { return std::ssize(taps_); }
  const View& Input(const Workspace& space) const { return space.views[stage_.inputs[0]]; }

  // Moves out the weights, [channels, input channels / groups, kernel_freq, kernel_time]. Usable only once.
  Vector TakeWeights() { return std::move(weights_); }

  // The part of the kernel that lies inside the input, at one frequency of the output.
  struct Taps {
    int first;
    int count;
    int64_t frequency;  // The input frequency under the first tap.
  };
  const Taps& TapsAt(int64_t frequency) const { return taps_[frequency]; }

  // Frames that no output reads are not staged, so staged frames may have another stride than the input's.
  int64_t StagedStride() const { return conv_.kernel_time == 1 ? 1 : conv_.stride_time; }
  int64_t StagedFrames(int64_t outputs) const {
    return (outputs - 1) * StagedStride() + int64_t{conv_.kernel_time - 1} * conv_.dilation_time + 1;
  }
  int64_t StagedFrameBytes() const { return std::ssize(padding_); }
  void StageTile(const Workspace& space, int64_t begin, int64_t outputs, std::byte* staged, int64_t pitch) const;

  // A block of the output: a range of channels, in frames that are `step` apart.
  struct Patch {
    int64_t time;
    int64_t step;
    int64_t frames;
    int64_t first_channel;
    int64_t channels;
  };

  // Applies the fused pointwise operations to a patch's sums and stores them, one frequency for each call of Apply.
  class Epilogue {
   public:
    Epilogue(const Convolution& convolution, const Workspace& space, const Patch& patch);

    // Prefetches the memory that the next Apply will touch.
    void Prefetch() const {
      Prefetch(out_);
      if (function_.addend.data != nullptr) Prefetch(function_.addend);
    }

    void Apply(const Rows& sums) {
      kernels_.map(sums, out_, frames_, channels_, function_);
      out_.data += out_step_;
      function_.factor.data += factor_step_;
      function_.addend.data += addend_step_;
      function_.shift += shift_step_;
    }

   private:
    void Prefetch(const Rows& rows) const {
      const int64_t bytes = channels_ * SizeOf(rows.type);
      for (int64_t at = 0; at < bytes; at += kCacheLine) {
        for (int64_t row = 0; row < frames_; ++row) __builtin_prefetch(rows.data + row * rows.stride + at);
      }
    }

    const Kernels& kernels_;
    int64_t frames_;
    int64_t channels_;
    Rows out_;
    Pointwise function_;
    int64_t out_step_ = 0;
    int64_t factor_step_ = 0;
    int64_t addend_step_ = 0;
    int64_t shift_step_ = 0;
  };

 private:
  void Quantize(const Tensor& ranges);

  const Kernels& kernels_;
  Stage stage_;
  op::Conv conv_;
  Type operands_;
  bool rounds_in_fp32_ = false;
  int64_t in_channels_;
  int64_t in_frequencies_;
  Vector weights_;
  std::vector<Taps> taps_;
  std::vector<std::byte> padding_;  // A staged frame of zeros.
  Vector shift_by_frequency_;       // In 8 bits, the shift depends on how many taps lie inside the input.
};

}  // namespace timbre::engine
