#include "base/cpu.h"
#include "base/output.h"
#include "base/progress.h"
#include "base/tool.h"
#include "train/options/saved_settings.h"
#include "train/run/start.h"

using namespace timbre;

constexpr std::string_view kUsage = R"(
Write the model that nnet-train would start from and its first batches, for a peer to train on, or time the loader.

Usage: dump-batches --max-steps=N [option of nnet-train]... <model-in> <data-or-egs-dir> <out-dir|time>
)";

namespace {

Tensor FromNumbers(const std::vector<int64_t>& numbers) {
  return {{std::ssize(numbers)}, {numbers.begin(), numbers.end()}};
}

void Add(int64_t step, const Batch& batch, TensorMap& tensors) {
  const auto add = [&](const std::string& name, Tensor tensor) {
    tensors[Format("{}/{}", step, name)] = std::move(tensor);
  };
  const auto values = batch.features.Values();
  add("features", {{std::ssize(batch.chunks), batch.frames, batch.features.Cols()}, {values.begin(), values.end()}});
  std::vector<int64_t> labels;
  for (const ChunkPlan& chunk : batch.chunks) labels.push_back(chunk.label);
  add("labels", FromNumbers(labels));
  add("whole_frames", FromNumbers(batch.whole_frames));
  for (const auto& [head, own] : batch.head_labels) add(head, FromNumbers(own));
  for (size_t row = 0; row < batch.text_units.size(); ++row)
    add(Format("text{}", row), FromNumbers(batch.text_units[row]));
}

}  // namespace

int main(int argc, char** argv) {
  return RunTool(argc, argv, kUsage, [](CommandLine& line) {
    TrainOptions given;
    given.Register(line);
    const auto [model_in, data_dir, out_dir] = line.Parse<3>();
    const TrainOptions options = LayerOptions(line, out_dir);
    const int64_t steps = options.call.max_steps;
    KeepFreedMemory();
    const Model model = Model::Read(model_in);
    TrainingData data(data_dir, model, options);
    const std::unique_ptr<Loader> loader = data.Load(0, steps);
    if (out_dir == "time") {
      const Stopwatch clock;
      for (int64_t step = 0; step < steps; ++step) loader->Next();
      return WriteWholeFile("-", Format("{:.0f}\n", steps * options.chunks.batch_size / clock.Seconds()));
    }
    Experiment experiment(out_dir);
    experiment.Lock();
    FindStart(model, data, options, experiment).model.Write(experiment.Path("start.mdl"));
    Safetensors batches;
    for (int64_t step = 0; step < steps; ++step) Add(step, loader->Next(), batches.tensors);
    batches.Write(experiment.Path("batches"));
  });
}
