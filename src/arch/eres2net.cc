#include "arch/architecture.h"
#include "arch/layers.h"

namespace timbre {

namespace {

Value Relu20(const Builder& net, Value x) { return net.Activate(op::Function::kRelu20, x); }

// Attentional feature fusion: a (1 + gate) + b (1 - gate), with a gate from -1 to 1 computed from both inputs.
Value Fuse(const Builder& scope, Value a, Value b) {
  const Builder net = scope.Scope("local_att");
  const int channels = net.Channels(a);
  const Value hidden = net.BatchNorm("1", net.Conv("0", net.Concat({a, b}), {.channels = std::max(channels / 4, 1)}));
  const Value gate = net.Tanh(net.BatchNorm("4", net.Conv("3", net.Silu(hidden), {.channels = channels})));
  a = net.Multiply(a, net.Apply(op::Scale{.scale = 1, .shift = 1}, {gate}));
  return net.Add(a, net.Multiply(b, net.Apply(op::Scale{.scale = -1, .shift = 1}, {gate})));
}

// Chen et al. 2023, "An enhanced Res2Net with local and global feature fusion for speaker verification", and its
// V2 of 2024. The names are 3D-Speaker's.
class ERes2Net : public Architecture {
 public:
  void Register(Options& options) override {
    options.Add("channels", &channels_, "Width of the first stage; each later one doubles it", kWidthBounds);
    options.Add("blocks", &blocks_, "Blocks in each stage", kDepthBounds);
    options.Add("base-width", &base_width_, "Width of a Res2 group, in 64ths of its stage's", {1, 256});
    options.Add("scale", &scale_, "Groups in a Res2 layer", {1, 64});
    options.Add("expansion", &expansion_, "A block's output, in multiples of its stage's width", {1, 16});
    options.Add("fuse-all-stages", &fuse_all_, "Fuse every stage into the output, or only the last two");
    head_.Register(options);
  }

  void Build(const Builder& net, Value x) const override {
    if (blocks_.size() < 2 || blocks_.size() > 6) throw Error("blocks must list from 2 to 6 stages");
    x = SpectrogramStem(net, x, channels_);
    Value fused = x;
    std::string stages;
    for (size_t stage = 1; stage <= blocks_.size(); ++stage) {
      for (int i = 0; i < blocks_[stage - 1]; ++i) {
        x = Block(net.Scope(Format("layer{}.{}", stage, i)), x, channels_ << (stage - 1),
                  stage > 1 && i == 0 ? Stride{2, 2} : Stride{}, stage > 2);
      }
      stages += std::to_string(stage);
      if (stage == 1 || (!fuse_all_ && stage < blocks_.size())) {
        fused = x;
        continue;
      }
      fused = net.Conv(Format("layer{}_{}", stage - 1, fuse_all_ ? "downsample" : "ds"), fused,
                       SquareConv(net.Channels(x), 3, {2, 2}));
      fused = Fuse(net.Scope(fuse_all_ ? "fuse_mode" + stages : Format("fuse{}{}", stage - 1, stage)), x, fused);
    }
    head_.Build(net, fused);
  }

 private:
  Value Block(const Builder& net, Value x, int channels, Stride stride, bool fuses) const {
    const int width = std::max(channels * base_width_ / 64, 1);
    const Value groups = Relu20(net, ConvNorm(net, "1", x, SquareConv(width * scale_, 1, stride)));
    std::vector<Value> parts;
    for (int i = 0; i < scale_; ++i) {
      Value y = net.Part(groups, i, scale_);
      if (i > 0)
        y = fuses ? Fuse(net.Scope(Format("fuse_models.{}", i - 1)), parts.back(), y) : net.Add(parts.back(), y);
      parts.push_back(Relu20(net, ConvNorm(net, Format("s.{}", i), y, SquareConv(width, 3))));
    }
    const Value y = ConvNorm(net, "3", net.Concat(parts), SquareConv(channels * expansion_, 1));
    return Relu20(net, net.Add(y, Shortcut(net, x, net.Channels(y), stride)));
  }

  int channels_ = 32;
  std::vector<int> blocks_ = {3, 4, 6, 3};
  int base_width_ = 32;
  int scale_ = 2;
  int expansion_ = 2;
  bool fuse_all_ = true;
  Head head_{.embedding_dim = 192};
};

}  // namespace

std::vector<Preset> ERes2NetPresets() {
  return {{"eres2net-base", Make<ERes2Net>, ""},
          {"eres2net-large", Make<ERes2Net>, "channels=64"},
          {"eres2net-aug", Make<ERes2Net>, "channels=64 base-width=24 scale=3 expansion=4"},
          {"eres2net-v2", Make<ERes2Net>, "channels=64 base-width=26 fuse-all-stages=false"}};
}

}  // namespace timbre
