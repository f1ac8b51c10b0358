// Blocks that several architectures share.
#pragma once

#include "graph/builder.h"

namespace timbre {

// The mean and standard deviation over time, as one vector.
Value StatisticsPool(const Builder& net, Value x);

// Okabe et al. 2018, with ECAPA-TDNN's weight for each channel and view of the whole utterance.
Value AttentiveStatisticsPool(const Builder& net, Value x, int bottleneck);

struct Stride {
  int time = 1;
  int freq = 1;
};

// A square kernel with no bias, padded so that only the stride changes the size.
op::Conv SquareConv(int channels, int kernel, Stride stride = {});

// [time, channels] -> [time, frequency, 1 channel] -> convolution, normalisation and ReLU.
Value SpectrogramStem(const Builder& net, Value x, int channels, Stride stride = {});

// `count` basic residual blocks (He et al. 2016), of which the first has the stride.
Value ResidualStage(const Builder& net, Value x, int channels, int count, Stride stride);

}  // namespace timbre
