#include <cmath>

#include "convert/import/importers.h"
#include "convert/import/yaml_section.h"

namespace timbre {

namespace {

constexpr const char* kHyperparamsFile = "hyperparams.yaml";

// The constructor arguments under `key`, which must be of class `class_name`. Defaults below are SpeechBrain's.
YamlSection ModuleSection(YamlSection& config, const std::string& key, const std::string& class_name) {
  YamlSection section = config.Section(key);
  if (section.Tag() != "!new:speechbrain." + class_name)
    throw Error("{} is {}, and only speechbrain.{} can be imported", section.Where(), Quote(section.Tag()), class_name);
  return section;
}

void SetNetwork(YamlSection ecapa, ForeignNetwork& network) {
  network.Set("arch", "ecapa-speechbrain");
  network.Set("channels", ecapa.Text("channels", "512,512,512,512,1536"));
  network.Set("kernels", ecapa.Text("kernel_sizes", "5,3,3,3,1"));
  network.Set("dilations", ecapa.Text("dilations", "1,2,3,4,1"));
  network.Set("scale", ecapa.Text("res2net_scale", "8"));
  network.Set("bottleneck", ecapa.Text("se_channels", "128"));
  network.Set("pooling-bottleneck", ecapa.Text("attention_channels", "128"));
  network.Set("pooling-context", ecapa.Flag("global_context", true));
  network.Set("embedding-dim", ecapa.Text("lin_neurons", "192"));
  // input_size and groups are checked through the shapes of the tensors.
  ecapa.Ignore({"input_size", "groups", "dropout", "device"});
  ecapa.RefuseOthers();
}

void SetFeatures(YamlSection fbank, ForeignNetwork& network) {
  const std::string rate = fbank.Text("sample_rate", "16000");
  const std::string length_ms = fbank.Text("win_length", "25");
  network.Set("sample-frequency", rate);
  network.Set("frame-length", length_ms);
  network.Set("frame-shift", fbank.Text("hop_length", "10"));
  network.Set("num-mel-bins", fbank.Text("n_mels", "40"));
  network.Set("low-freq", fbank.Text("f_min", "0"));
  network.Set("high-freq", fbank.Text("f_max", "0"));

  const auto number = [&](const std::string& text) {
    return WithContext(fbank.Where(), [&] { return ParseNumber<double>(text); });
  };
  const double length = number(rate) * number(length_ms) / 1000;
  const double shift = number(rate) * number(fbank.Text("hop_length", "10")) / 1000;
  const double size = number(fbank.Text("n_fft", "400"));
  if (std::fmod(length, 2) != 0 || std::fmod(shift, 1) != 0 ||
      (size != length && size != std::exp2(std::ceil(std::log2(length)))))
    throw Error(
        "{}: only whole samples a step, an even number a frame, and an n_fft of that number or the next power of two "
        "can be imported",
        fbank.Where());
  network.Set("round-to-power-of-two", size != length);
  for (const char* key : {"deltas", "context", "requires_grad"}) fbank.Require(key, "False");
  fbank.Require("filter_shape", "triangular");
  fbank.Ignore({"left_frames", "right_frames"});
  fbank.RefuseOthers();
}

void SetNormalization(YamlSection norm, ForeignNetwork& network) {
  if (norm.Text("norm_type") != "sentence" || norm.Flag("std_norm", true) || !norm.Flag("mean_norm", true))
    throw Error("{}: only the sentence's mean, without std_norm, can be imported", norm.Where());
  norm.RefuseOthers();
  network.Set("normalization", "mean");
}

}  // namespace

std::optional<ForeignNetwork> FromSpeechBrain(const Resource& resource, ForeignWeights& weights) {
  if (!weights.Has("blocks.0.conv.conv.weight")) return std::nullopt;
  const std::optional<Resource::Found> file = resource.FindFirst({kHyperparamsFile});
  if (!file) return std::nullopt;  // 3D-Speaker's ECAPA has the same tensors.
  YamlSection config = YamlSection::Read(*file);
  ForeignNetwork network{"SpeechBrain"};
  SetNetwork(ModuleSection(config, "embedding_model", "lobes.models.ECAPA_TDNN.ECAPA_TDNN"), network);
  SetFeatures(ModuleSection(config, "compute_features", "lobes.features.Fbank"), network);
  SetNormalization(ModuleSection(config, "mean_var_norm", "processing.features.InputNormalization"), network);
  return network;
}

}  // namespace timbre
