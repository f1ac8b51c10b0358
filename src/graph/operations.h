// The primitive operations. Every value has a batch axis and a channel axis, and may have time and frequency.
// Whatever looks along time sees only each item's own frames, so padding a batch never changes a result.
//
// Model files store these by name with their members (graph_json.cc). A new member's default must keep the
// meaning of files that lack it.
#pragma once

#include <variant>

namespace timbre::op {

// The features: [time, channels].
struct Input {
  int channels = 0;
};

enum class Padding { kZeros, kReflect };

// Over time, and over frequency if the input has it.
// weight [channels, input channels / groups, (kernel_freq,) kernel_time], bias [channels].
struct Conv {
  int channels = 0;
  int kernel_time = 1;
  int kernel_freq = 1;
  int stride_time = 1;
  int stride_freq = 1;
  int dilation_time = 1;
  int pad_time = 0;  // At both ends of each item.
  int pad_freq = 0;
  Padding time_padding = Padding::kZeros;
  int groups = 1;
  bool bias = true;
};

// Over channels. weight [channels, input channels], bias [channels].
struct Linear {
  int channels = 0;
  bool bias = true;
};

// running_mean and running_var, and if affine, weight and bias; each [channels].
struct BatchNorm {
  bool affine = true;
  double epsilon = 1e-5;
  double momentum = 0.1;
};

// Over the channels at each position. weight and bias [channels].
struct LayerNorm {
  double epsilon = 1e-5;
};

enum class Function { kRelu, kSigmoid, kTanh, kSilu, kGelu };

struct Activation {
  Function function = Function::kRelu;
};

// Of two inputs. One that lacks the time or frequency axis is repeated along it.
struct Add {};
struct Multiply {};

// Along channels, repeating inputs as Add does.
struct Concat {};

// Some of the channels.
struct Slice {
  int first = 0;
  int channels = 0;
};

// Frequency into channels: channel c at frequency f becomes channel c * F + f.
struct Fold {};

// The reverse of Fold.
struct Unfold {
  int frequencies = 0;
};

// Over time, which it removes. A second input gives weights that sum to 1 over time.
struct Mean {};

// Over time, which it removes: sqrt(variance + epsilon), with the sum of squares divided by max(frames - 1, 1).
// With weights as a second input: sqrt(max(weighted variance, epsilon)).
struct Deviation {
  double epsilon = 1e-7;
};

// Over time.
struct Softmax {};

// Each frame becomes the mean of its segment of `frames`. An item's last segment may be shorter.
struct SegmentMean {
  int frames = 0;
};

// Scaled dot-product attention over time. The inputs are queries, keys and values, with no frequency axis.
struct Attention {
  int heads = 1;
};

// In training only.
struct Dropout {
  double rate = 0;
};

// One of several inputs of one shape. The other branches are not computed.
struct Choice {
  int selected = 0;
};

}  // namespace timbre::op

namespace timbre {

using Operation = std::variant<op::Input, op::Conv, op::Linear, op::BatchNorm, op::LayerNorm, op::Activation, op::Add,
                               op::Multiply, op::Concat, op::Slice, op::Fold, op::Unfold, op::Mean, op::Deviation,
                               op::Softmax, op::SegmentMean, op::Attention, op::Dropout, op::Choice>;

}  // namespace timbre
