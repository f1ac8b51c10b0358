// The primitive operations. Every value has a batch axis and a channel axis, and may have time and frequency.
// Whatever looks along time sees only each item's own frames, so padding a batch never changes a result.
//
// Model files store these by name with their members (operation_members.h). A new member's default must keep the
// meaning of files that lack it.
#pragma once

#include <variant>

namespace timbre::op {

// The features: [time, channels].
struct Input {
  int channels = 0;
};

// The last two put zeros at one end only.
enum class Padding { kZeros, kReflect, kZerosBefore, kZerosAfter };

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
  int dilation_freq = 1;
  // Training keeps the rows of the flattened weight orthogonal and of one length (Povey et al. 2018).
  bool semi_orthogonal = false;

  int PadBefore() const { return time_padding == Padding::kZerosAfter ? 0 : pad_time; }
  int PadAfter() const { return time_padding == Padding::kZerosBefore ? 0 : pad_time; }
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

// kGeluTanh is GELU's approximation by tanh, and kRelu20 is ReLU capped at 20.
enum class Function { kRelu, kSigmoid, kTanh, kSilu, kGelu, kGeluTanh, kRelu20 };

struct Activation {
  Function function = Function::kRelu;
};

// Of two inputs. One that lacks the time or frequency axis, or has a single channel, is repeated along it.
struct Add {};
struct Multiply {};

// Along channels, repeating inputs as Add does.
struct Concat {};

// Some of the channels.
struct Slice {
  int first = 0;
  int channels = 0;
};

// Frequency into channels: channel c at frequency f becomes channel c * F + f, or if frequency_major, f * C + c.
struct Fold {
  bool frequency_major = false;
};

// The reverse of Fold.
struct Unfold {
  int frequencies = 0;
  bool frequency_major = false;
};

// Over time, which it removes. A second input gives weights that sum to 1 over time, for each channel or for all.
struct Mean {};

// Over time, which it removes: sqrt(variance + epsilon), with the sum of squares divided by max(frames - 1, 1).
// If biased, or with weights as a second input: sqrt(max(mean of the squares, epsilon)).
struct Deviation {
  double epsilon = 1e-7;
  bool biased = false;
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
  bool sampled = false;  // Training takes all branches in turn.
};

// x * scale + shift.
struct Scale {
  double scale = 1;
  double shift = 0;
};

enum class Axis { kFrequency, kChannels };

// The mean over frequency, which it removes, or over channels, of which it leaves one.
struct Average {
  Axis over = Axis::kFrequency;
};

// A weighted sum of inputs of one shape, by the softmax over the inputs of weight [inputs, channels or 1].
struct Mix {
  bool per_channel = true;
  bool searched = false;  // Training fits the weight on other utterances than the rest.
};

}  // namespace timbre::op

namespace timbre {

using Operation =
    std::variant<op::Input, op::Conv, op::Linear, op::BatchNorm, op::LayerNorm, op::Activation, op::Add, op::Multiply,
                 op::Concat, op::Slice, op::Fold, op::Unfold, op::Mean, op::Deviation, op::Softmax, op::SegmentMean,
                 op::Attention, op::Dropout, op::Choice, op::Scale, op::Average, op::Mix>;

}  // namespace timbre
