// Blocks that several architectures share.
#pragma once

#include <string>

#include "graph/builder.h"

namespace timbre {

struct Stride {
  int time = 1;
  int freq = 1;
};

// A square kernel with no bias, padded so that only the stride changes the size.
op::Conv SquareConv(int channels, int kernel, Stride stride = {}, int groups = 1);

// A 1-D convolution over time, padded to keep the length. Throws for an even kernel.
op::Conv SameLengthConv(int channels, int kernel, int dilation = 1, int groups = 1);

// The x-vector's layer: convolution, ReLU, and normalisation without weights.
Value TdnnLayer(const Builder& net, Value x, const op::Conv& conv);

// A convolution named "conv" + `suffix`, then batch normalisation named "bn" + `suffix`.
Value ConvNorm(const Builder& net, const std::string& suffix, Value x, const op::Conv& conv);

// [time, channels] -> [time, frequency, 1 channel].
Value AsImage(const Builder& net, Value x);

// AsImage, then a 3x3 convolution, batch normalisation and ReLU.
Value SpectrogramStem(const Builder& net, Value x, int channels, Stride stride = {});

// Hu et al. 2018: scales each channel by a function of all channels' means over time and frequency.
Value SqueezeExcite(const Builder& net, Value x, int bottleneck, op::Function function = op::Function::kRelu);

// A residual block's shortcut: `x`, projected if necessary to these channels and this stride.
Value Shortcut(const Builder& net, Value x, int channels, Stride stride);

struct ResidualOptions {
  bool bottleneck = false;  // Three layers, of which the last is four times as wide.
  int se_ratio = 0;
};

// `count` residual blocks (He et al. 2016), of which the first has the stride.
Value ResidualStage(const Builder& net, Value x, int channels, int count, Stride stride, ResidualOptions options = {});

// Multi-head self-attention (Vaswani et al. 2017).
Value SelfAttention(const Builder& net, Value x, int heads);

}  // namespace timbre
