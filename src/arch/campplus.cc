#include "arch/architecture.h"
#include "arch/layers.h"

namespace timbre {

namespace {

Value NormRelu(const Builder& net, const std::string& name, Value x) {
  return net.Relu(net.BatchNorm(name + ".batchnorm", x));
}

// A local convolution, gated by the means of the whole utterance and of the surrounding segment.
Value ContextAwareMask(const Builder& net, Value x, int channels, int dilation) {
  constexpr int kSegmentFrames = 100;
  const Value local = net.Conv(
      "linear_local", x,
      {.channels = channels, .kernel_time = 3, .dilation_time = dilation, .pad_time = dilation, .bias = false});
  const Value whole = net.Apply(op::Mean{}, {x});
  Value context = net.Add(whole, net.Apply(op::SegmentMean{.frames = kSegmentFrames}, {x}));
  context = net.Relu(net.Conv("linear1", context, {.channels = net.Channels(x) / 2}));
  return net.Multiply(local, net.Sigmoid(net.Conv("linear2", context, {.channels = channels})));
}

// Wang et al. 2023, "CAM++: a fast and efficient network for speaker verification using context-aware masking".
class CamPlusPlus : public Architecture {
 public:
  void Register(Options& options) override {
    options.Add("head-channels", &head_channels_, "Width of the 2-D front", kWidthBounds);
    options.Add("channels", &channels_, "Width at the start of the first dense block", kWidthBounds);
    options.Add("growth", &growth_, "Channels that each dense layer adds", kWidthBounds);
    options.Add("blocks", &blocks_, "Layers in each dense block", kDepthBounds);
    head_.Register(options);
  }

  void Build(const Builder& root, Value x) const override {
    x = Front(root.Scope("head"), x);
    const Builder net = root.Scope("xvector");
    x = net.Conv("tdnn.linear", x,
                 {.channels = channels_, .kernel_time = 5, .stride_time = 2, .pad_time = 2, .bias = false});
    x = NormRelu(net, "tdnn.nonlinear", x);
    for (size_t block = 1; block <= blocks_.size(); ++block) {
      for (int layer = 1; layer <= blocks_[block - 1]; ++layer) {
        x = net.Concat({x, DenseLayer(net.Scope(Format("block{}.tdnnd{}", block, layer)), x, block == 1 ? 1 : 2)});
      }
      const Builder transit = net.Scope(Format("transit{}", block));
      x = transit.Conv("linear", NormRelu(transit, "nonlinear", x), {.channels = net.Channels(x) / 2, .bias = false});
    }
    x = head_.pooling.Apply(root.Scope("pool"), NormRelu(net, "out_nonlinear", x));
    x = net.Conv("dense.linear", x, {.channels = head_.embedding_dim, .bias = false});
    head_.AddPositions(root, net.BatchNorm("dense.nonlinear.batchnorm", x, {.affine = false}));
  }

 private:
  // The 2-D front module. It keeps every frame and an eighth of the frequencies, which it folds into channels.
  Value Front(const Builder& net, Value x) const {
    x = SpectrogramStem(net, x, head_channels_);
    x = ResidualStage(net.Scope("layer1"), x, head_channels_, 2, {.freq = 2});
    x = ResidualStage(net.Scope("layer2"), x, head_channels_, 2, {.freq = 2});
    x = net.Relu(ConvNorm(net, "2", x, SquareConv(head_channels_, 3, {.freq = 2})));
    return net.Apply(op::Fold{}, {x});
  }

  Value DenseLayer(const Builder& net, Value x, int dilation) const {
    x = net.Conv("linear1", NormRelu(net, "nonlinear1", x), {.channels = 4 * growth_, .bias = false});
    return ContextAwareMask(net.Scope("cam_layer"), NormRelu(net, "nonlinear2", x), growth_, dilation);
  }

  int head_channels_ = 32;
  int channels_ = 128;
  int growth_ = 32;
  std::vector<int> blocks_ = {12, 24, 16};
  Head head_{.embedding_dim = 512};
};

}  // namespace

std::vector<Preset> CamPlusPlusPresets() { return {{"campplus", Make<CamPlusPlus>, ""}}; }

}  // namespace timbre
