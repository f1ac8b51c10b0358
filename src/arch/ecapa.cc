#include "arch/architecture.h"

namespace timbre {

namespace {

Value ConvReluNorm(const Builder& net, Value x, const op::Conv& conv) {
  return net.BatchNorm("bn", net.Relu(net.Conv("conv", x, conv)));
}

// Each group of channels also sees the result of the group before it; the last passes through.
Value Res2Conv(const Builder& net, Value x, int scale, int dilation) {
  const int width = net.Channels(x) / scale;
  const auto group = [&](int i) { return net.Part(x, i, scale); };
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

Value SqueezeExciteFrames(const Builder& net, Value x, int bottleneck) {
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
    options.Add("dilations", &dilations_, "Of each block", kDepthBounds);
    head_.Register(options);
    options.Add("embedding-norm", &embedding_norm_, "End with batch normalisation");
  }

  void Build(const Builder& net, Value x) const override {
    if (channels_ % scale_ != 0) throw Error("scale = {} does not divide channels = {}", scale_, channels_);
    if (dilations_.empty()) throw Error("dilations must list at least one block");
    x = ConvReluNorm(net.Scope("layer1"), x, {.channels = channels_, .kernel_time = 5, .pad_time = 2});
    std::vector<Value> blocks;
    for (const int dilation : dilations_) {
      x = Block(net.Scope(Format("layer{}.se_res2block", blocks.size() + 2)), x, dilation);
      blocks.push_back(x);
    }
    x = net.Relu(net.Conv("conv", net.Concat(blocks), {.channels = pooled_channels_}));
    Pooling pooling = head_.pooling;
    if (pooling.kind == Pooling::Kind::kAttentive && pooling.bottleneck == 0) pooling.bottleneck = bottleneck_;
    x = net.Linear("linear", net.BatchNorm("bn", pooling.Apply(net.Scope("pool"), x)), head_.embedding_dim);
    head_.AddPositions(net, embedding_norm_ ? net.BatchNorm("bn2", x) : x);
  }

 private:
  Value Block(const Builder& net, Value x, int dilation) const {
    Value y = ConvReluNorm(net.Scope("0"), x, {.channels = channels_});
    y = Res2Conv(net.Scope("1"), y, scale_, dilation);
    y = ConvReluNorm(net.Scope("2"), y, {.channels = channels_});
    return net.Add(x, SqueezeExciteFrames(net.Scope("3"), y, bottleneck_));
  }

  int channels_ = 512;
  int scale_ = 8;
  int bottleneck_ = 128;
  int pooled_channels_ = 1536;
  std::vector<int> dilations_ = {2, 3, 4};
  Head head_{.pooling = {.kind = Pooling::Kind::kAttentive}, .embedding_dim = 192};
  bool embedding_norm_ = false;
};

}  // namespace

std::vector<Preset> EcapaPresets() {
  return {{"ecapa-c512", Make<Ecapa>, ""}, {"ecapa-c1024", Make<Ecapa>, "channels=1024"}};
}

}  // namespace timbre
