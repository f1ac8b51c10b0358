#include "extract/latency.h"

#include "audio/resample.h"
#include "audio/synthetic_voice.h"
#include "base/cpu.h"
#include "base/progress.h"
#include "convert/import.h"
#include "extract/extractor.h"

namespace timbre {

void LatencyOptions::Register(Options& options) {
  options.AddChoice("precision", &precision, {"auto", "fp32", "bf16", "fp16", "int8"},
                    "Arithmetic in which latency is measured");
  options.Add("utterance-seconds", &seconds, "Length of the utterance on which latency is measured", {0.1, 60});
}

std::vector<Latency> MeasureLatency(const std::vector<const Model*>& models, const LatencyOptions& options,
                                    double seconds_each) {
  constexpr int kLeastRounds = 5;
  constexpr double kNever = std::numeric_limits<double>::infinity();
  KeepFreedMemory();
  std::vector<Extractor> extractors;
  std::vector<Wave> waves;
  for (const Model* model : models) {
    extractors.emplace_back(*model, ExtractorOptions{.compute = {Device::kCpu, options.precision}});
    waves.push_back(Resample(SynthesizeVoice(0, 0, 0, options.seconds), model->front_end.features.sample_frequency));
  }
  std::vector<Latency> best(models.size(), {kNever, kNever});
  const Stopwatch all;
  for (int round = 0; round < kLeastRounds || all.Seconds() < seconds_each * models.size(); ++round) {
    for (size_t i = 0; i < models.size(); ++i) {
      const Stopwatch total;
      const Pieces pieces = extractors[i].Prepare(waves[i], "voice");
      const Stopwatch network;
      extractors[i].Network().Run(std::array{pieces.data()});
      best[i] = {std::min(best[i].network_ms, 1000 * network.Seconds()),
                 std::min(best[i].total_ms, 1000 * total.Seconds())};
    }
  }
  return best;
}

std::string DescribeLatency(const std::vector<std::string>& names, const LatencyOptions& options) {
  std::vector<Model> models(names.size());
  std::vector<const Model*> pointers;
  for (size_t i = 0; i < names.size(); ++i) pointers.push_back(&(models[i] = LoadNetwork(names[i])));
  std::string text;
  for (size_t i = 0; const Latency& latency : MeasureLatency(pointers, options, /*seconds_each=*/1))
    text += Format("{:.4g} {:.4g} {}\n", latency.network_ms, latency.total_ms, names[i++]);
  return text;
}

}  // namespace timbre
