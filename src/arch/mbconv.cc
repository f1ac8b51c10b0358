#include <cmath>

#include "arch/architecture.h"
#include "arch/layers.h"
#include "arch/supernet.h"

namespace timbre {

namespace {

// Tan and Le 2019, "EfficientNet: rethinking model scaling for convolutional neural networks".
// With one repeat each, the lists spell out a network block by block.
class MbConv : public Architecture {
 public:
  void Register(Options& options) override {
    options.Add("width-scale", &width_scale_, "Multiplies every width, which is then rounded to 8", {0.01, 16});
    options.Add("depth-scale", &depth_scale_, "Multiplies the repeats, which are then rounded up", {0.01, 16});
    options.Add("stem-channels", &stem_channels_, "Width of the first layer", kWidthBounds);
    options.Add("stem-stride", &stem_stride_, "Its stride over time and frequency", {1, 4});
    options.Add("channels", &channels_, "Width of each block", kWidthBounds);
    options.Add("kernels", &kernels_, "Of each block", {1, 31});
    options.Add("strides", &strides_, "Of each block, on its first repeat", {1, 4});
    options.Add("expansions", &expansions_, "How many times wider each block is inside; 0 skips it", {0, 16});
    options.Add("repeats", &repeats_, "Of each block", kDepthBounds);
    options.Add("se-ratio", &se_ratio_,
                "Squeeze-excitation through this many times fewer channels than a block takes; 0 for none", {0, 256});
    options.Add("pooled-channels", &pooled_channels_,
                "Width of the layer that is pooled; 0 for 4 times the last block's", {0, kWidthBounds.max});
    supernet_.Register(options);
    head_.Register(options);
  }

  void Build(const Builder& net, Value x) const override {
    RequireEqualLists("channels, kernels, strides, expansions and repeats",
                      {channels_.size(), kernels_.size(), strides_.size(), expansions_.size(), repeats_.size()});
    x = net.Silu(ConvNorm(net.Scope("stem"), "", AsImage(net, x),
                          SquareConv(Scaled(stem_channels_), 3, {stem_stride_, stem_stride_})));
    for (size_t block = 0; block < channels_.size(); ++block) {
      const int repeats = static_cast<int>(std::ceil(repeats_[block] * depth_scale_));
      if (supernet_.kind != SupernetOptions::Kind::kNone) {
        if (repeats > 1) throw Error("a supernet lists its blocks one by one, so all repeats must be 1");
        x = AllBranches(net.Scope(Format("block{}.0", block + 1)), x, block);
        continue;
      }
      for (int i = 0; i < repeats; ++i) {
        x = Block(net.Scope(Format("block{}.{}", block + 1, i)), x, channels_[block], i == 0 ? strides_[block] : 1,
                  {kernels_[block], expansions_[block]});
      }
    }
    const int pooled = pooled_channels_ > 0 ? pooled_channels_ : 4 * net.Channels(x);
    head_.Build(net, net.Silu(ConvNorm(net.Scope("top"), "", x, SquareConv(pooled, 1))));
  }

 private:
  // Scales a width, and rounds it to the nearest multiple of 8 that loses no more than a tenth.
  int Scaled(int channels) const {
    if (width_scale_ == 1) return channels;
    const double exact = channels * width_scale_;
    const int rounded = std::max(8, static_cast<int>(exact + 4) / 8 * 8);
    return rounded < 0.9 * exact ? rounded + 8 : rounded;
  }

  Value AllBranches(const Builder& net, Value x, size_t block) const {
    std::vector<Value> branches;
    for (const Branch& branch : supernet_.Branches())
      branches.push_back(Block(net.Scope(branch.Name()), x, channels_[block], strides_[block], branch));
    if (supernet_.kind == SupernetOptions::Kind::kFairNas)
      return net.Layer(kChoiceNodeName, branches, op::Choice{.sampled = true});
    return net.Layer(kChoiceNodeName, branches, op::Mix{.per_channel = false, .searched = true});
  }

  Value Block(const Builder& net, Value x, int channels, int stride, Branch branch) const {
    if (branch.kernel % 2 == 0) throw Error("a kernel must be odd, not {}", branch.kernel);
    if (branch.expansion == 0) return Shortcut(net, x, Scaled(channels), {stride, stride});
    const int wide = net.Channels(x) * branch.expansion;
    Value y = branch.expansion == 1 ? x : net.Silu(ConvNorm(net.Scope("expand"), "", x, SquareConv(wide, 1)));
    y = net.Silu(ConvNorm(net.Scope("depthwise"), "", y, SquareConv(wide, branch.kernel, {stride, stride}, wide)));
    if (se_ratio_ > 0) y = SqueezeExcite(net.Scope("se"), y, net.Channels(x) / se_ratio_, op::Function::kSilu);
    y = ConvNorm(net.Scope("project"), "", y, SquareConv(Scaled(channels), 1));
    return stride == 1 && net.Channels(x) == net.Channels(y) ? net.Add(y, x) : y;
  }

  double width_scale_ = 1;
  double depth_scale_ = 1;
  int stem_channels_ = 32;
  int stem_stride_ = 2;
  std::vector<int> channels_ = {16, 24, 40, 80, 112, 192, 320};
  std::vector<int> kernels_ = {3, 3, 5, 3, 5, 5, 3};
  std::vector<int> strides_ = {1, 2, 2, 2, 1, 2, 1};
  std::vector<int> expansions_ = {1, 6, 6, 6, 6, 6, 6};
  std::vector<int> repeats_ = {1, 2, 2, 3, 3, 4, 1};
  int se_ratio_ = 4;
  int pooled_channels_ = 0;
  SupernetOptions supernet_;
  Head head_;
};

}  // namespace

std::vector<Preset> MbConvPresets() {
  return {{"efficientnet-b0", Make<MbConv>, ""},
          {"efficientnet-b1", Make<MbConv>, "depth-scale=1.1"},
          {"efficientnet-b2", Make<MbConv>, "width-scale=1.1 depth-scale=1.2"},
          {"efficientnet-b3", Make<MbConv>, "width-scale=1.2 depth-scale=1.4"},
          {"efficientnet-b4", Make<MbConv>, "width-scale=1.4 depth-scale=1.8"}};
}

}  // namespace timbre
