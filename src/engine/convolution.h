// A convolution runs on tiles of frames. Each tile's input is first staged: padded, and converted to the operand type.
// After the matrix product, an epilogue applies the fused pointwise operations while the sums are still in the cache.
#pragma once

#include "engine/step.h"
#include "graph/safetensors.h"

namespace timbre::engine {

// How a convolution is computed.
struct Method {
  Type operands = Type::kF32;
  Transform transform = Transform::kNone;
  // With ranges (see Model::calibration) it is quantised to 8 bits. If the operands are not kU8, the numbers are
  // rounded in the same way but multiplied in fp32.
  const Tensor* ranges = nullptr;
  bool use_onednn = false;
  bool use_strassen = false;
};

// The parts of a convolution that our own kernels and oneDNN share: staging, quantisation and the epilogue.
class Convolution {
 public:
  Convolution(const Kernels& kernels, const Graph& graph, Stage stage, const Method& method, Vector weights,
              const Vector& bias);

  const Kernels& KernelSet() const { return kernels_; }
  const op::Conv& Conv() const { return conv_; }
  Type Operands() const { return operands_; }
  int64_t InChannels() const { return in_channels_; }
  int64_t InFrequencies() const { return in_frequencies_; }
  int64_t OutFrequencies() const { return std::ssize(taps_); }
  Transform FastAlgorithm() const { return transform_; }
  View Input(const Workspace& space) const { return ViewOf(space, stage_.inputs[0]); }
  bool ChangesInput() const { return !stage_.before.IsIdentity(); }

  // A convolution that reads one position takes each frequency of each frame as a frame of its own. This is how many of
  // the frames that the functions here speak of are in one of the graph's.
  int64_t FramesInOne() const { return frames_in_one_; }

  // Moves out the weights, [channels, input channels / groups, kernel_freq, kernel_time]. In 8 bits, a Transform's
  // components are in place of the taps in time. Usable only once.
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
  const std::byte* ZeroFrame() const { return padding_.data(); }
  void StageTile(const Workspace& space, int64_t begin, int64_t outputs, std::byte* staged, int64_t pitch) const;

  // The output from one frame, frequency and channel on, in frames that are `step` apart.
  struct Patch {
    int64_t time;
    int64_t step;
    int64_t frequency;
    int64_t first_channel;
    int64_t channels;
  };

  // The fused pointwise operations of a patch. It advances along frequency, or if there is none, by a block of rows.
  Epilogue EpilogueAt(const Workspace& space, const Patch& patch) const;
  // For ComponentSums.
  const float* OddOffsetsAt(const Patch& patch) const {
    return odd_offsets_.empty() ? nullptr : &odd_offsets_[patch.frequency * conv_.channels + patch.first_channel];
  }

 private:
  View ViewOf(const Workspace& space, Value value) const;
  void Quantize(const Tensor& ranges);

  const Kernels& kernels_;
  Stage stage_;
  op::Conv conv_;
  Type operands_;
  Transform transform_;
  bool rounds_in_fp32_ = false;
  int64_t frames_in_one_;
  int64_t in_channels_;
  int64_t in_frequencies_;
  Vector weights_;
  std::vector<Taps> taps_;
  std::vector<std::byte> padding_;  // A staged frame of zeros.
  Vector shift_by_frequency_;       // In 8 bits, the shift depends on how many taps lie inside the input.
  Vector odd_offsets_;
};

}  // namespace timbre::engine
