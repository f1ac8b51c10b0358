#include "convert/import/importers.h"

namespace timbre {

std::optional<ForeignNetwork> FromPyannote(const Resource& /*resource*/, ForeignWeights& weights) {
  if (!weights.Has("resnet.conv1.weight")) return std::nullopt;
  // pyannote's published checkpoint has no hyper_parameters. Its defaults then apply, which are those of resnet34.
  if (!weights.is_from_pyannote && weights.hyper_parameters.empty())
    throw Error(
        "it holds only the weights of pyannote's network, and nothing of its front end. Give its pytorch_model.bin");
  weights.StripPrefix("resnet.");
  ForeignNetwork network{"pyannote"};
  network.Set("arch", "resnet34");
  network.SetBlocks(weights);
  network.Set("channels", weights.Size("conv1.weight", 0));
  network.Set("bottleneck-blocks", weights.Has("layer1.0.conv3.weight"));
  network.Set("embedding-dim", weights.Size("seg_1.weight", 0));
  network.Set("pooling-epsilon", kNoEpsilon);
  for (const auto& [name, value] : weights.hyper_parameters) {
    if (name == "num_channels" || name == "dither") continue;
    if (name == "fbank_centering_span") throw Error("its {} makes a sliding mean, which cannot be imported", name);
    // The other hyper-parameters have Kaldi's option names.
    network.Set(name == "sample_rate" ? "sample-frequency" : ParseAssignment(name).name, value);
  }
  return network;
}

}  // namespace timbre
