#include "extract/latency.h"

#include "audio/resample.h"
#include "audio/synthetic_voice.h"
#include "base/cpu.h"
#include "base/progress.h"
#include "convert/import/import.h"
#include "convert/transforms/fold.h"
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
  std::vector<std::unique_ptr<Executor>> executors;
  std::vector<FrontEnd> front_ends;
  std::vector<Wave> waves;
  for (const Model* model : models) {
    executors.push_back(NewExecutor(FoldForInference(*model, {}), {Device::kCpu, options.precision}, {}, 1));
    front_ends.emplace_back(model->front_end.features);
    waves.push_back(Resample(SynthesizeVoice(0, 0, 0, options.seconds), model->front_end.features.sample_frequency));
    RequireFrames(model->front_end.features.NumFrames(std::ssize(waves.back().samples)), model->graph.MinFrames());
  }
  std::vector<Latency> best(models.size(), {kNever, kNever});
  const Stopwatch all;
  for (int round = 0; round < kLeastRounds || all.Seconds() < seconds_each * models.size(); ++round) {
    for (size_t i = 0; i < models.size(); ++i) {
      const Stopwatch total;
      Matrix features = front_ends[i].Compute(waves[i], 0);
      Normalize(features, models[i]->front_end.normalization);
      const Stopwatch network;
      executors[i]->Run(std::array{&std::as_const(features)}, 1);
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
