#include "arch/architecture.h"
#include "arch/layers.h"

namespace timbre {

namespace {

Value TdnnBlock(const Builder& net, Value x, op::Conv conv) {
  conv.time_padding = op::Padding::kReflect;
  return net.BatchNorm("norm.norm", net.Relu(net.Conv("conv.conv", x, conv)));
}

// SpeechBrain's ECAPA-TDNN (Ravanelli et al. 2021). It pads by reflection, passes the first Res2 group through, and
// normalises before and inside the pooling.
class SpeechBrainEcapa : public Architecture {
 public:
  void Register(Options& options) override {
    options.Add("channels", &channels_, "Width of the first layer, each block, and the layer that is pooled",
                kWidthBounds);
    options.Add("kernels", &kernels_, "Of each of those", kDepthBounds);
    options.Add("dilations", &dilations_, "Of each of those", kDepthBounds);
    options.Add("scale", &scale_, "Groups in a Res2 layer; must divide channels", {2, 64});
    options.Add("bottleneck", &bottleneck_, "Width inside squeeze-excitation", kWidthBounds);
    head_.Register(options);
  }

  void Build(const Builder& net, Value x) const override {
    RequireEqualLists("channels, kernels and dilations", {channels_.size(), kernels_.size(), dilations_.size()});
    if (channels_.size() < 3) throw Error("channels must list at least 3 widths");
    const auto conv = [&](size_t i) { return SameLengthConv(channels_[i], kernels_[i], dilations_[i]); };
    x = TdnnBlock(net.Scope("blocks.0"), x, conv(0));
    std::vector<Value> blocks;
    for (size_t i = 1; i + 1 < channels_.size(); ++i) {
      x = Block(net.Scope(Format("blocks.{}", i)), x, conv(i));
      blocks.push_back(x);
    }
    x = TdnnBlock(net.Scope("mfa"), net.Concat(blocks), conv(channels_.size() - 1));
    x = head_.pooling.kind == Pooling::Kind::kAttentive ? Attentive(net.Scope("asp"), x)
                                                        : head_.pooling.Apply(net.Scope("asp"), x);
    head_.AddPositions(net, net.Conv("fc.conv", net.BatchNorm("asp_bn.norm", x), {.channels = head_.embedding_dim}));
  }

 private:
  Value Block(const Builder& net, Value x, op::Conv conv) const {
    const int channels = conv.channels;
    if (channels % scale_ != 0) throw Error("scale = {} does not divide {} channels", scale_, channels);
    Value y = TdnnBlock(net.Scope("tdnn1"), x, {.channels = channels});
    conv.channels /= scale_;
    std::vector<Value> parts = {net.Part(y, 0, scale_)};
    for (int i = 1; i < scale_; ++i) {
      const Value group = net.Part(y, i, scale_);
      parts.push_back(TdnnBlock(net.Scope(Format("res2net_block.blocks.{}", i - 1)),
                                i == 1 ? group : net.Add(group, parts.back()), conv));
    }
    y = TdnnBlock(net.Scope("tdnn2"), net.Concat(parts), {.channels = channels});
    const Value hidden =
        net.Relu(net.Conv("se_block.conv1.conv", net.Apply(op::Mean{}, {y}), {.channels = bottleneck_}));
    y = net.Multiply(y, net.Sigmoid(net.Conv("se_block.conv2.conv", hidden, {.channels = channels})));
    return net.Add(y, net.Channels(x) == channels ? x : net.Conv("shortcut.conv", x, {.channels = channels}));
  }

  Value Attentive(const Builder& net, Value x) const {
    const Pooling& pooling = head_.pooling;
    const auto statistics = [&](const std::vector<Value>& inputs) {
      return net.Concat({net.Apply(op::Mean{}, inputs),
                         net.Apply(op::Deviation{.epsilon = pooling.epsilon, .biased = true}, inputs)});
    };
    Value y = pooling.context ? net.Concat({x, statistics({x})}) : x;
    y = net.Tanh(TdnnBlock(net.Scope("tdnn"), y, {.channels = pooling.bottleneck > 0 ? pooling.bottleneck : 128}));
    return statistics({x, net.Apply(op::Softmax{}, {net.Conv("conv.conv", y, {.channels = net.Channels(x)})})});
  }

  std::vector<int> channels_ = {1024, 1024, 1024, 1024, 3072};
  std::vector<int> kernels_ = {5, 3, 3, 3, 1};
  std::vector<int> dilations_ = {1, 2, 3, 4, 1};
  int scale_ = 8;
  int bottleneck_ = 128;
  Head head_{.pooling = {.kind = Pooling::Kind::kAttentive, .epsilon = 1e-12}, .embedding_dim = 192};
};

}  // namespace

std::vector<Preset> SpeechBrainEcapaPresets() {
  return {{"ecapa-speechbrain", Make<SpeechBrainEcapa>,
           "convention=speechbrain full-scale=1 remove-dc-offset=false preemphasis-coefficient=0 low-freq=0 "
           "round-to-power-of-two=false"}};
}

}  // namespace timbre
