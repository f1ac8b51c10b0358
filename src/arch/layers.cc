#include "arch/layers.h"

#include <algorithm>

#include "base/error.h"

namespace timbre {

namespace {

Value ResidualBlock(const Builder& net, Value x, int channels, Stride stride, ResidualOptions options) {
  Value y = x;
  if (options.bottleneck) {
    y = net.Relu(ConvNorm(net, "1", y, SquareConv(channels, 1)));
    y = net.Relu(ConvNorm(net, "2", y, SquareConv(channels, 3, stride)));
    y = ConvNorm(net, "3", y, SquareConv(4 * channels, 1));
  } else {
    y = net.Relu(ConvNorm(net, "1", y, SquareConv(channels, 3, stride)));
    y = ConvNorm(net, "2", y, SquareConv(channels, 3));
  }
  if (options.se_ratio > 0) y = SqueezeExcite(net.Scope("se"), y, net.Channels(y) / options.se_ratio);
  return net.Relu(net.Add(y, Shortcut(net, x, net.Channels(y), stride)));
}

}  // namespace

op::Conv SquareConv(int channels, int kernel, Stride stride, int groups) {
  return {.channels = channels,
          .kernel_time = kernel,
          .kernel_freq = kernel,
          .stride_time = stride.time,
          .stride_freq = stride.freq,
          .pad_time = kernel / 2,
          .pad_freq = kernel / 2,
          .groups = groups,
          .bias = false};
}

op::Conv SameLengthConv(int channels, int kernel, int dilation, int groups) {
  if (kernel % 2 == 0) throw Error("a kernel must be odd, not {}", kernel);
  return {.channels = channels,
          .kernel_time = kernel,
          .dilation_time = dilation,
          .pad_time = kernel / 2 * dilation,
          .groups = groups};
}

Value TdnnLayer(const Builder& net, Value x, const op::Conv& conv) {
  return net.BatchNorm("bn", net.Relu(net.Conv("conv_1d", x, conv)), {.affine = false});
}

Value ConvNorm(const Builder& net, const std::string& suffix, Value x, const op::Conv& conv) {
  return net.BatchNorm("bn" + suffix, net.Conv("conv" + suffix, x, conv));
}

Value AsImage(const Builder& net, Value x) { return net.Apply(op::Unfold{.frequencies = net.Channels(x)}, {x}); }

Value SpectrogramStem(const Builder& net, Value x, int channels, Stride stride) {
  return net.Relu(ConvNorm(net, "1", AsImage(net, x), SquareConv(channels, 3, stride)));
}

Value SqueezeExcite(const Builder& net, Value x, int bottleneck, op::Function function) {
  const Value means = net.Apply(op::Average{}, {net.Apply(op::Mean{}, {x})});
  const Value hidden = net.Activate(function, net.Linear("fc_1", means, std::max(bottleneck, 1)));
  return net.Multiply(x, net.Sigmoid(net.Linear("fc_2", hidden, net.Channels(x))));
}

Value Shortcut(const Builder& net, Value x, int channels, Stride stride) {
  if (stride.time == 1 && stride.freq == 1 && net.Channels(x) == channels) return x;
  return net.BatchNorm("shortcut.1", net.Conv("shortcut.0", x, SquareConv(channels, 1, stride)));
}

Value ResidualStage(const Builder& net, Value x, int channels, int count, Stride stride, ResidualOptions options) {
  for (int i = 0; i < count; ++i)
    x = ResidualBlock(net.Scope(std::to_string(i)), x, channels, i == 0 ? stride : Stride{}, options);
  return x;
}

Value SelfAttention(const Builder& net, Value x, int heads) {
  const auto project = [&](const char* name, Value value) { return net.Linear(name, value, net.Channels(x)); };
  return project("out_proj", net.Apply(op::Attention{.heads = heads},
                                       {project("q_proj", x), project("k_proj", x), project("v_proj", x)}));
}

}  // namespace timbre
