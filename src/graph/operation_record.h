// The base class of all operations, with defaults that fit an elementwise operation. operations.h has the operations.
#pragma once

#include <boost/describe.hpp>
#include <string>

#include "graph/shape.h"

// Gives an operation its name in files, and lists the members that files store.
#define TIMBRE_OPERATION(Type, name, ...)    \
  static constexpr const char* kName = name; \
  BOOST_DESCRIBE_CLASS(Type, (), (__VA_ARGS__), (), ())

namespace timbre {

// A tensor that an operation owns.
struct ParameterSpec {
  std::string name;
  std::vector<int64_t> shape;
  bool trained = true;
  float fill = 0;  // A fresh tensor holds `fill`, plus noise from -spread to spread.
  float spread = 0;
  int channel_axis = 0;  // The axis that follows the output's channels; -1 if none does.
};

namespace op {

enum class TimeUse {
  kLocal,   // An output frame reads only its Window().
  kPooled,  // The output pools all frames, and has no time axis.
  kGlobal   // An output frame may read any frame of the utterance.
};

enum class ChannelUse {
  kSeparate,  // An output channel is made from its SourceChannels() alone, so pruning removes them together.
  kMixed,     // Weights make new channels from all input channels of a group.
  kCoupled    // Each channel affects the others, so pruning must keep them all.
};

using Parameters = std::vector<ParameterSpec>;
using Indices = std::vector<int64_t>;
using ChannelMask = std::vector<bool>;

// Every operation derives from Record, and redeclares the members whose defaults do not fit it.
struct Record {
  static constexpr TimeUse kTimeUse = TimeUse::kLocal;
  static constexpr bool kNeedsFp32 = false;     // The output loses too much in bf16.
  static constexpr bool kTrainingOnly = false;  // Inference passes one input on unchanged.
  // This many of the last members are written to files only where they differ from their defaults. Any new member must
  // be counted here, since stored fingerprints hash a model's graph as files hold it.
  static constexpr int kOptionalMembers = 0;

  // The output's axes, before Window() changes its length. Throws if a member or an input does not fit.
  static Shape Output(const Inputs& in) { return in.Only(); }
  // The operation's tensors, named without the node's prefix.
  static Parameters Weights(const Inputs&) { return {}; }
  // Multiply-adds for one frame and frequency of the output, in an utterance of that many output frames.
  static int64_t Cost(const Inputs&, int64_t /*frames*/) { return 0; }
  static TimeWindow Window() { return {}; }
  static ChannelUse Channels(const Inputs&) { return ChannelUse::kSeparate; }
  // The input channels that make one output channel, numbered through all inputs in turn. By default these are the same
  // channel of each input that is as wide as the output.
  static Indices SourceChannels(const Inputs& in, const Shape& out, int64_t channel);
  // Updates the members after pruning, given which channels of the first input and of the output remain.
  static void KeepChannels(const ChannelMask& /*in*/, const ChannelMask& /*out*/) {}
};

// PyTorch's default for a convolution or a linear layer: uniform within 1 / sqrt(inputs to a unit).
Parameters WeightAndBias(const std::vector<int64_t>& shape, bool bias);
// A weight of ones and a bias of zeros.
Parameters ScaleAndShift(int64_t channels);
// How many channels remain, of the first `count` or of all.
int CountKept(const ChannelMask& mask, int64_t count = INT64_MAX);

}  // namespace op
}  // namespace timbre
