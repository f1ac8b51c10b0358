#include "arch/layers.h"

#include <string>

namespace timbre {

namespace {

Value ResidualBlock(const Builder& net, Value x, int channels, Stride stride) {
  Value y = net.Relu(net.BatchNorm("bn1", net.Conv("conv1", x, SquareConv(channels, 3, stride))));
  y = net.BatchNorm("bn2", net.Conv("conv2", y, SquareConv(channels, 3)));
  if (stride.time != 1 || stride.freq != 1 || net.Channels(x) != channels) {
    x = net.BatchNorm("shortcut.1", net.Conv("shortcut.0", x, SquareConv(channels, 1, stride)));
  }
  return net.Relu(net.Add(y, x));
}

}  // namespace

Value StatisticsPool(const Builder& net, Value x) {
  const auto flat = [&](Value value) { return net.HasFrequency(value) ? net.Apply(op::Fold{}, {value}) : value; };
  return net.Concat({flat(net.Apply(op::Mean{}, {x})), flat(net.Apply(op::Deviation{}, {x}))});
}

Value AttentiveStatisticsPool(const Builder& net, Value x, int bottleneck) {
  const Value hidden = net.Tanh(net.Conv("linear1", net.Concat({x, StatisticsPool(net, x)}), {.channels = bottleneck}));
  const Value weights = net.Apply(op::Softmax{}, {net.Conv("linear2", hidden, {.channels = net.Channels(x)})});
  return net.Concat({net.Apply(op::Mean{}, {x, weights}), net.Apply(op::Deviation{}, {x, weights})});
}

op::Conv SquareConv(int channels, int kernel, Stride stride) {
  return {.channels = channels,
          .kernel_time = kernel,
          .kernel_freq = kernel,
          .stride_time = stride.time,
          .stride_freq = stride.freq,
          .pad_time = kernel / 2,
          .pad_freq = kernel / 2,
          .bias = false};
}

Value SpectrogramStem(const Builder& net, Value x, int channels, Stride stride) {
  x = net.Apply(op::Unfold{net.Channels(x)}, {x});
  return net.Relu(net.BatchNorm("bn1", net.Conv("conv1", x, SquareConv(channels, 3, stride))));
}

Value ResidualStage(const Builder& net, Value x, int channels, int count, Stride stride) {
  for (int i = 0; i < count; ++i)
    x = ResidualBlock(net.Scope(std::to_string(i)), x, channels, i == 0 ? stride : Stride{});
  return x;
}

}  // namespace timbre
