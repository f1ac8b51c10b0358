#include "arch/architecture.h"
#include "arch/layers.h"

namespace timbre {

namespace {

// One factor of a TDNN layer. It reads frames t - context and t, or t and t + context.
op::Conv Factor(int channels, int context, op::Padding side) {
  if (context == 0) return {.channels = channels};
  return {.channels = channels, .kernel_time = 2, .dilation_time = context, .pad_time = context, .time_padding = side};
}

// The earlier layers whose bottlenecks also feed a layer, numbered as in the paper.
std::vector<size_t> Skips(size_t layer) {
  if (layer < 5 || layer % 2 == 0) return {};
  if (layer == 5) return {3};
  return layer == 7 ? std::vector<size_t>{2, 4} : std::vector<size_t>{layer - 5, layer - 3, layer - 1};
}

// Villalba et al. 2019, "State-of-the-art speaker recognition for telephone and video speech", with the layers of
// Povey et al. 2018, "Semi-orthogonal low-rank matrix factorization for deep neural networks".
class FactorisedTdnn : public Architecture {
 public:
  void Register(Options& options) override {
    options.Add("stem-channels", &stem_channels_, "Width of the first layer", kWidthBounds);
    options.Add("channels", &channels_, "Width of the factorised layers", kWidthBounds);
    options.Add("bottleneck", &bottleneck_, "Width between their two factors", kWidthBounds);
    options.Add("contexts", &contexts_, "Frames that each of them reaches to either side", {0, 256});
    options.Add("pooled-channels", &pooled_channels_, "Width of the layer that is pooled", kWidthBounds);
    head_.Register(options);
  }

  void Build(const Builder& net, Value x) const override {
    x = TdnnLayer(net.Scope("frame_1"), x, SameLengthConv(stem_channels_, 5));
    std::vector<Value> bottlenecks(2);
    for (const int context : contexts_) {
      const size_t number = bottlenecks.size();
      const Builder layer = net.Scope(Format("frame_{}", number));
      op::Conv first = Factor(bottleneck_, context, op::Padding::kZerosBefore);
      first.bias = false;
      first.semi_orthogonal = true;
      bottlenecks.push_back(layer.Conv("factor", x, first));
      x = layer.Conv("conv_1d", bottlenecks.back(), Factor(channels_, context, op::Padding::kZerosAfter));
      std::vector<Value> skips;
      for (const size_t earlier : Skips(number)) skips.push_back(bottlenecks[earlier]);
      if (!skips.empty()) x = net.Add(x, layer.Conv("skip", net.Concat(skips), {.channels = channels_, .bias = false}));
      x = layer.BatchNorm("bn", net.Relu(x), {.affine = false});
    }
    head_.Build(net, TdnnLayer(net.Scope(Format("frame_{}", bottlenecks.size())), x, {.channels = pooled_channels_}));
  }

 private:
  int stem_channels_ = 512;
  int channels_ = 1024;
  int bottleneck_ = 256;
  std::vector<int> contexts_ = {2, 0, 3, 0, 3, 3, 3, 0};
  int pooled_channels_ = 2048;
  Head head_{.embedding_dim = 512, .last = Head::Position::kNearAffine};
};

}  // namespace

std::vector<Preset> FactorisedTdnnPresets() { return {{"xvector-factorised", Make<FactorisedTdnn>, ""}}; }

}  // namespace timbre
