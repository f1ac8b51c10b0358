// Imports pyannote's segmentation network, PyanNet (Bredin 2023): sinc filters, convolutions, LSTMs and a powerset
// output.
#include <cmath>
#include <numbers>

#include "convert/import/importers.h"
#include "graph/powerset.h"

namespace timbre {

namespace {

constexpr int kSincTaps = 251;
constexpr double kSincRate = 16000;
constexpr const char* kSincPrefix = "sincnet.conv1d.0.";

// Each learned band gives an even and an odd band-pass filter under a Hamming window (Ravanelli and Bengio 2018,
// Pariente et al. 2020). All the even ones come first.
Vector SincFilters(const Vector& lows, const Vector& widths) {
  constexpr double kLeastHz = 50;
  const int64_t bands = std::ssize(lows);
  Vector filters(2 * bands * kSincTaps);
  for (int64_t band = 0; band < bands; ++band) {
    const double low = kLeastHz + std::abs(lows[band]);
    const double high = std::min(low + kLeastHz + std::abs(widths[band]), kSincRate / 2);
    for (int tap = 0; tap < kSincTaps; ++tap) {
      const int offset = tap - kSincTaps / 2;
      const double angle = 2 * std::numbers::pi * offset / kSincRate;
      const double scale =
          (0.54 - 0.46 * std::cos(2 * std::numbers::pi * tap / (kSincTaps - 1))) / (high - low) / angle;
      filters[band * kSincTaps + tap] =
          offset == 0 ? 1 : static_cast<float>(scale * (std::sin(high * angle) - std::sin(low * angle)));
      if (offset != 0)
        filters[(bands + band) * kSincTaps + tap] =
            static_cast<float>(scale * (std::cos(low * angle) - std::cos(high * angle)));
    }
  }
  return filters;
}

// A checkpoint holds the edges of the bands, and an ONNX file the filters themselves.
void MakeSincWeight(ForeignWeights& weights) {
  const std::string edges = std::string(kSincPrefix) + "filterbank.";
  const std::string name = std::string(kSincPrefix) + "weight";
  if (!weights.Has(edges + "low_hz_"))
    return weights.Rename([&](const std::string& old) { return old.starts_with("/sincnet/conv1d.0/") ? name : old; });
  const int64_t bands = weights.Size(edges + "low_hz_", 0);
  for (const char* part : {"low_hz_", "band_hz_"}) {
    if (weights.Size(edges + part, 0) != bands || weights.Size(edges + part, 1) != 1)
      throw Error("its sinc filters do not fit together");
  }
  const auto read = [lows = weights.tensors.at(edges + "low_hz_").read,
                     widths = weights.tensors.at(edges + "band_hz_").read] { return SincFilters(lows(), widths()); };
  weights.Drop(edges);
  weights.tensors[name] = {{2 * bands, 1, kSincTaps}, read};
}

// "lstm.weight_ih_l2_reverse" becomes "lstm.2.weight_ih_reverse". Training reserves the name "classifier".
std::string PyanNetName(const std::string& name) {
  if (name.starts_with("classifier.")) return "output" + name.substr(name.find('.'));
  const size_t mark = name.rfind("_l");
  if (!name.starts_with("lstm.") || mark == std::string::npos) return name;
  const size_t end = std::min(name.find('_', mark + 1), name.size());
  return Format("lstm.{}{}{}", name.substr(mark + 2, end - mark - 2), name.substr(4, mark - 4), name.substr(end));
}

}  // namespace

std::optional<ForeignNetwork> FromPyanNet(const Resource& /*resource*/, ForeignWeights& weights) {
  if (!weights.Has("sincnet.wav_norm1d.weight") || !weights.Has("classifier.weight")) return std::nullopt;
  MakeSincWeight(weights);
  weights.Rename(PyanNetName);
  ForeignNetwork network{.toolkit = "pyannote", .architecture = "pyannet", .frame_labels = Powerset::Labels(3)};
  const auto rate = weights.hyper_parameters.find("sample_rate");
  if (weights.Size("output.weight", 0) != std::ssize(network.frame_labels) ||
      (rate != weights.hyper_parameters.end() && rate->second != "16000"))
    throw Error(
        "only segmentation networks like version 3.0 can be imported: 16 kHz, and a powerset of three speakers");
  network.SetAll("arch=layers type=waveform full-scale=1 normalization=none");
  const auto add = [&](const std::string& layer) { network.Set("layer", layer); };
  add("instance-norm name=sincnet.wav_norm1d");
  for (int i = 0; i < 3; ++i) {
    const std::string conv = Format("sincnet.conv1d.{}", i);
    add(Format("conv name={} channels={} kernel-time={}{}", conv, weights.Size(conv + ".weight", 0),
               weights.Size(conv + ".weight", 2), i == 0 ? " stride-time=10 bias=false" : ""));
    if (i == 0) add("abs");
    add("max-pool frames=3 stride=3");
    add(Format("instance-norm name=sincnet.norm1d.{}", i));
    add("activation function=leaky-relu");
  }
  for (int i = 0; i < weights.Count("lstm.", ".weight_hh"); ++i)
    add(Format("lstm name=lstm.{} hidden={}", i, weights.Size(Format("lstm.{}.weight_hh", i), 1)));
  for (int i = 0; i < weights.Count("linear.", ".weight"); ++i) {
    add(Format("linear name=linear.{} channels={}", i, weights.Size(Format("linear.{}.weight", i), 0)));
    add("activation function=leaky-relu");
  }
  add(Format("linear name=output channels={}", network.frame_labels.size()));
  add("position name=frames");
  return network;
}

}  // namespace timbre
