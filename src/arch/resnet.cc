#include "arch/architecture.h"
#include "arch/layers.h"

namespace timbre {

namespace {

// Zeinali et al. 2019, the r-vector of "BUT system description to VoxCeleb speaker recognition challenge 2019".
class ResNet : public Architecture {
 public:
  void Register(Options& options) override {
    options.Add("channels", &channels_,
                "Width of the first stage; each later one doubles it and halves time and frequency", kWidthBounds);
    options.Add("blocks", &blocks_, "Residual blocks in each stage", kDepthBounds);
    options.Add("stem-stride-time", &stem_stride_.time, "Stride of the first convolution over time", {1, 4});
    options.Add("stem-stride-freq", &stem_stride_.freq, "Stride of the first convolution over frequency", {1, 4});
    options.Add("embedding-dim", &embedding_dim_, "Size of the embedding", kWidthBounds);
    options.Add("embedding-norm", &embedding_norm_, "End with batch normalisation, which speeds up short trainings");
  }

  void Build(const Builder& net, Value x) const override {
    if (blocks_.empty() || blocks_.size() > 6) throw Error("blocks must list from 1 to 6 stages");
    x = SpectrogramStem(net, x, channels_, stem_stride_);
    for (size_t stage = 0; stage < blocks_.size(); ++stage) {
      x = ResidualStage(net.Scope(Format("layer{}", stage + 1)), x, channels_ << stage, blocks_[stage],
                        stage == 0 ? Stride{} : Stride{2, 2});
    }
    x = net.Linear("seg_1", StatisticsPool(net, x), embedding_dim_);
    net.Position("far", embedding_norm_ ? net.BatchNorm("embedding_bn", x, {.affine = false}) : x);
  }

 private:
  int channels_ = 32;
  std::vector<int> blocks_ = {3, 4, 6, 3};
  Stride stem_stride_;
  int embedding_dim_ = 256;
  bool embedding_norm_ = false;
};

}  // namespace

std::unique_ptr<Architecture> MakeResNet() { return std::make_unique<ResNet>(); }

}  // namespace timbre
