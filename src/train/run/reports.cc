#include "train/run/reports.h"

#include "base/cpu.h"
#include "base/log.h"
#include "base/progress.h"
#include "convert/import/import.h"
#include "graph/model_info.h"
#include "train/optimizer/learner.h"
#include "train/run/start.h"
#include "train/run/validator.h"

namespace timbre {

std::string DryRun(TrainOptions options, const std::string& model_in, const std::string& data_dir,
                   const std::string& exp_dir) {
  constexpr int64_t kUntimedSteps = 2;
  constexpr int64_t kMostSteps = 22;
  constexpr double kEnoughSeconds = 5;
  KeepFreedMemory();
  ChooseDevice(options);
  Model model = LoadModel(model_in);
  TrainingData data(data_dir, model, options);
  Experiment experiment(exp_dir);
  const Checkpoint start = FindStart(std::move(model), data, options, experiment);
  std::optional<Validator> validator;
  if (!options.monitor.valid_data.empty()) validator.emplace(start.model, options);
  Learner learner(start.model, options, {}, data.TeacherModel());

  const std::unique_ptr<Loader> loader = data.Load(0, kMostSteps);
  int64_t step = 0;
  const auto take_step = [&] { learner.Train(loader->Next(), step++, /*learning_rate=*/0, {}); };
  while (step < kUntimedSteps) take_step();
  const Stopwatch clock;
  while (step < kMostSteps && clock.Seconds() < kEnoughSeconds) take_step();
  const double step_seconds = clock.Seconds() / (step - kUntimedSteps);
  // Memory peaks at the end of an epoch.
  const Model kept = learner.CurrentModel();
  if (validator) validator->Run(kept);
  Checkpoint{learner.CurrentModel(), learner.OptimizerState(), start.state}.Write("/dev/null");

  std::string text = DescribeModel(start.model, /*as_json=*/false);
  text += Format("data: {}\ndevice: {}\nsteps_per_epoch: {}\npeak_memory_mb: {}\n", data.Describe(), learner.Describe(),
                 data.StepsPerEpoch(), PeakMemoryBytes() >> 20);
  if (learner.PeakDeviceBytes() > 0) text += Format("peak_gpu_memory_mb: {}\n", learner.PeakDeviceBytes() >> 20);
  return text + Format("chunks_per_second: {:.1f}\nseconds_per_epoch: {:.2f}\nhours_left: {:.2f}\n",
                       options.chunks.batch_size / step_seconds, step_seconds * data.StepsPerEpoch(),
                       step_seconds * (start.state.total_steps - start.state.step) / 3600);
}

int CheckResume(const TrainOptions& options, const std::string& model_in, const std::string& data_dir,
                const std::string& exp_dir) {
  const Model model = LoadModel(model_in);
  Experiment experiment(exp_dir);
  return static_cast<int>(CheckResumption(model, TrainingData(data_dir, model, options), options, experiment));
}

std::string ValidateOnly(TrainOptions options, const std::string& model_in, const std::string& exp_dir) {
  ChooseDevice(options);
  Experiment experiment(exp_dir);
  std::optional<Checkpoint> checkpoint = experiment.ReadCheckpoint();
  Log("validating {}", checkpoint ? experiment.CheckpointPath() : model_in);
  const Model model =
      checkpoint ? WithAveragedWeights(std::move(checkpoint->model), checkpoint->optimizer) : LoadModel(model_in);
  return Validator(model, options).Run(model).Describe() + "\n";
}

}  // namespace timbre
