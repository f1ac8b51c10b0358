#include "arch/architecture.h"
#include "arch/layers.h"

namespace timbre {

namespace {

Value TdnnLayer(const Builder& net, Value x, const op::Conv& conv) {
  return net.BatchNorm("bn", net.Relu(net.Conv("conv_1d", x, conv)), {.affine = false});
}

// Snyder et al. 2018, "X-vectors: robust DNN embeddings for speaker recognition".
class Xvector : public Architecture {
 public:
  void Register(Options& options) override {
    options.Add("channels", &channels_, "Width of the first four layers", kWidthBounds);
    options.Add("pooled-channels", &pooled_channels_, "Width of the layer that is pooled", kWidthBounds);
    options.Add("embedding-dim", &embedding_dim_, "Size of the embedding", kWidthBounds);
  }

  void Build(const Builder& net, Value x) const override {
    x = TdnnLayer(net.Scope("frame_1"), x, {.channels = channels_, .kernel_time = 5});
    x = TdnnLayer(net.Scope("frame_2"), x, {.channels = channels_, .kernel_time = 3, .dilation_time = 2});
    x = TdnnLayer(net.Scope("frame_3"), x, {.channels = channels_, .kernel_time = 3, .dilation_time = 3});
    x = TdnnLayer(net.Scope("frame_4"), x, {.channels = channels_});
    x = TdnnLayer(net.Scope("frame_5"), x, {.channels = pooled_channels_});
    x = net.Position("far", net.Linear("seg_1", StatisticsPool(net, x), embedding_dim_));
    x = net.BatchNorm("seg_bn_1", net.Relu(x), {.affine = false});
    net.Position("near_affine", net.Linear("seg_2", x, embedding_dim_));
  }

 private:
  int channels_ = 512;
  int pooled_channels_ = 1500;
  int embedding_dim_ = 512;
};

}  // namespace

std::unique_ptr<Architecture> MakeXvector() { return std::make_unique<Xvector>(); }

}  // namespace timbre
