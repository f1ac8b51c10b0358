#include "arch/architecture.h"
#include "arch/layers.h"

namespace timbre {

namespace {

Value ConvReluNorm(const Builder& net, Value x, const op::Conv& conv) {
  return net.BatchNorm("bn", net.Relu(net.Conv("conv", x, conv)));
}

// Each group of channels also sees the result of the group before it; the last passes through.
Value Res2Conv(const Builder& net, Value x, int scale, int dilation) {
  const int width = net.Channels(x) / scale;
  const auto group = [&](int i) { return net.Apply(op::Slice{i * width, width}, {x}); };
  std::vector<Value> parts;
  for (int i = 0; i + 1 < scale; ++i) {
    Value y = i == 0 ? group(i) : net.Add(parts.back(), group(i));
    y = net.Conv(Format("convs.{}", i), y,
                 {.channels = width, .kernel_time = 3, .dilation_time = dilation, .pad_time = dilation});
    parts.push_back(net.BatchNorm(Format("bns.{}", i), net.Relu(y)));
  }
  parts.push_back(group(scale - 1));
  return net.Concat(parts);
}

Value SqueezeExcite(const Builder& net, Value x, int bottleneck) {
  const Value hidden = net.Relu(net.Linear("linear1", net.Apply(op::Mean{}, {x}), bottleneck));
  return net.Multiply(x, net.Sigmoid(net.Linear("linear2", hidden, net.Channels(x))));
}

// Desplanques et al. 2020, "ECAPA-TDNN".
class Ecapa : public Architecture {
 public:
  void Register(Options& options) override {
    options.Add("channels", &channels_, "Width of the blocks", kWidthBounds);
    options.Add("scale", &scale_, "Groups in a Res2 layer; must divide channels", {2, 64});
    options.Add("bottleneck", &bottleneck_, "Width inside squeeze-excitation and attention", kWidthBounds);
    options.Add("pooled-channels", &pooled_channels_, "Width of the layer that is pooled", kWidthBounds);
    options.Add("embedding-dim", &embedding_dim_, "Size of the embedding", kWidthBounds);
  }

  void Build(const Builder& net, Value x) const override {
    if (channels_ % scale_ != 0) throw Error("scale = {} does not divide channels = {}", scale_, channels_);
    x = ConvReluNorm(net.Scope("layer1"), x, {.channels = channels_, .kernel_time = 5, .pad_time = 2});
    std::vector<Value> blocks;
    for (const int dilation : {2, 3, 4}) {
      x = Block(net.Scope(Format("layer{}.se_res2block", dilation)), x, dilation);
      blocks.push_back(x);
    }
    x = net.Relu(net.Conv("conv", net.Concat(blocks), {.channels = pooled_channels_}));
    x = net.BatchNorm("bn", AttentiveStatisticsPool(net.Scope("pool"), x, bottleneck_));
    net.Position("far", net.Linear("linear", x, embedding_dim_));
  }

 private:
  Value Block(const Builder& net, Value x, int dilation) const {
    Value y = ConvReluNorm(net.Scope("0"), x, {.channels = channels_});
    y = Res2Conv(net.Scope("1"), y, scale_, dilation);
    y = ConvReluNorm(net.Scope("2"), y, {.channels = channels_});
    return net.Add(x, SqueezeExcite(net.Scope("3"), y, bottleneck_));
  }

  int channels_ = 512;
  int scale_ = 8;
  int bottleneck_ = 128;
  int pooled_channels_ = 1536;
  int embedding_dim_ = 192;
};

}  // namespace

std::unique_ptr<Architecture> MakeEcapa() { return std::make_unique<Ecapa>(); }

}  // namespace timbre
