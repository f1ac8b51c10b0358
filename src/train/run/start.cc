#include "train/run/start.h"

#include "base/checksum.h"
#include "base/file_report.h"
#include "base/log.h"
#include "base/output.h"
#include "graph/weights.h"

namespace timbre {

namespace {

constexpr const char* kSounds = "the sounds of musan, noise, music, babble and rirs";
constexpr const char* kCompletion = ".complete";
constexpr const char* kTeacher = "the teacher's fingerprint";
constexpr const char* kHeadLabels = "the labels of the heads";

// Augmentation sounds and the teacher may be moved, so they are identified by fingerprints and not by paths.
Settings TaskOf(const TrainOptions& options, const TrainingData& data) {
  Settings settings = SettingsOf<TaskSettings>(options);
  for (const char* name : {"musan", "noise", "music", "babble", "rirs", "teacher"}) settings.erase(name);
  settings[kTeacher] = data.TeacherIdentity();
  settings[kSounds] = Format("{:x}", data.Augmentation().Fingerprint());
  settings[kHeadLabels] = Format("{:x}", data.Heads().Fingerprint());
  return settings;
}

// A checkpoint from before an option existed ran with its default.
Settings WithDefaults(Settings stored) {
  stored.merge(SettingsOf(TaskSettings()));
  stored.merge(SettingsOf(UpdateSettings()));
  stored.insert({{kSounds, "0"}, {kHeadLabels, "0"}, {kTeacher, ""}});
  return stored;
}

Checkpoint FromModel(Model model, const TrainingData& data, const TrainOptions& options) {
  const int64_t speakers = std::ssize(data.Dir().speakers);
  if (options.objective.label_weight > 0 && model.labels.empty() && model.NumClasses() > 0 &&
      model.NumClasses() != speakers)
    Warn("the model was made for {} speakers, but the data have {}. Going by the data", model.NumClasses(), speakers);
  const int64_t kept = data.Labels().empty()
                           ? std::ssize(model.labels)
                           : SetLabels(model, data.Labels(), options.chunks.seed, options.objective.loss.sub_centers);
  SetHeads(model, data.Heads().Specs(model.graph), options.chunks.seed);
  if (options.objective.frame_weight > 0) model.frame_labels = data.Heads().FrameLabels();
  DropChainAndCalibration(model);
  if (model.fresh) {
    Log("starting from fresh weights: there is no checkpoint, and the given model is untrained");
  } else {
    Log("starting by transfer from the given model, with {} of its classifier's rows: there is no checkpoint", kept);
  }
  return {.model = std::move(model), .state = {.step = std::max<int64_t>(options.schedule.initial_step, 0)}};
}

std::string SoundContent(const TrainingData& data) { return Format("{:x}", data.Augmentation().ContentChecksum()); }

void DescribeRun(const TrainingData& data, const TrainOptions& options, bool with_sounds, RunState& state) {
  state.total_steps = data.StepsPerEpoch() * options.num_epochs;
  state.settings = TaskOf(options, data);
  state.settings.merge(SettingsOf<UpdateSettings>(options));
  if (with_sounds) state.settings[kSoundContent] = SoundContent(data);
  state.data_fingerprint = Format("{:x}", data.Dir().Fingerprint());
}

std::string CompletionMark(const RunState& state, const TrainOptions& options, const Experiment& experiment) {
  uint64_t hash = Checksum(Format("{} {} {} {}", IdentityOf(Model::Read(experiment.Path("final.mdl"))),
                                  state.total_steps, options.call.max_steps, state.data_fingerprint));
  // Defaults are left out, so that a later release with more options finds the same mark.
  Settings defaults = WithDefaults({});
  for (const auto& [name, value] : state.settings) {
    if (value != defaults[name]) hash = Checksum(Format("{}={}", name, value), hash);
  }
  return Format("{:x}\n", hash);
}

struct Change {
  std::string what;  // Empty if there is none.
  std::string cure = "Undo that";
};

// Finds a change since `checkpoint` that forbids resuming from it.
Change FindChange(const Checkpoint& checkpoint, const Model& model, const TrainingData& data,
                  const TrainOptions& options) {
  const Settings before = WithDefaults(checkpoint.state.settings);
  std::vector<std::string> differences = Differences(before, TaskOf(options, data));
  if (!differences.empty()) return {Format("settings have changed ({})", Join(differences, "; "))};
  if (checkpoint.state.data_fingerprint != Format("{:x}", data.Dir().Fingerprint()) ||
      (!data.Labels().empty() && checkpoint.model.labels != data.Labels()))
    return {Format("the utterances or speakers of {} have changed", Quote(data.Dir().path))};
  if (const std::string mismatch = DescribeMismatch(checkpoint.model, model); !mismatch.empty()) return {mismatch};
  differences = Differences(before, SettingsOf<UpdateSettings>(options));
  if (differences.empty() || options.call.reset_optimizer) return {};
  return {Format("settings have changed ({})", Join(differences, "; ")), "Undo that, give --reset-optimizer"};
}

// Identifies an optimiser reset, so that a command that is repeated after a kill does not reset again.
std::string ResetMark(const TrainOptions& options) {
  if (!options.call.reset_optimizer) return {};
  uint64_t hash = StableHash({});
  for (const auto& [name, value] : SettingsOf<UpdateSettings>(options)) hash = StableHash(value + "\n", hash);
  return Format("{:x}", hash);
}

void ResetOptimizer(const TrainOptions& options, Checkpoint& start) {
  RunState& state = start.state;
  if (state.reset_by == ResetMark(options))
    return Log("keeping the optimiser, which this unfinished run has reset already");
  Log("resetting the optimiser");
  start.optimizer.clear();
  state.counts = {};
  state.plateau = {};
  const int64_t step = options.schedule.initial_step;
  if (step < 0) return;
  Log("going from step {} to --initial-step={}", state.step, step);
  state.step = step;
  state.monitor_pending = false;
  state.epoch_tallies = state.log_tallies = {};
}

void LogNewLength(const RunState& state, int64_t total_steps, const TrainOptions& options) {
  const auto rate = [&](int64_t step, int64_t total) {
    return Schedule(options.schedule, total, options.chunks.batch_size).LearningRate(step, state.plateau);
  };
  const auto margin = [&](int64_t step, int64_t total) {
    return options.objective.margin.At(static_cast<double>(step) / total, 0).target;
  };
  Log("the run now has {} steps instead of {}, so the learning rate goes from {:.3g} to {:.3g} and the margin from "
      "{:.3g} to {:.3g}",
      total_steps, state.total_steps, rate(state.step - 1, state.total_steps), rate(state.step, total_steps),
      margin(state.step - 1, state.total_steps), margin(state.step, total_steps));
}

}  // namespace

void NoteCompletion(const RunState& state, const TrainOptions& options, const Experiment& experiment) {
  if (ReportsFiles()) WriteWholeFile(experiment.Path(kCompletion), CompletionMark(state, options, experiment));
}

Resumption CheckResumption(const Model& model, const TrainingData& data, const TrainOptions& options,
                           Experiment& experiment) {
  const std::optional<Checkpoint> last = experiment.ReadCheckpoint();
  std::string obstacle;
  if (!last) {
    if (!std::filesystem::exists(experiment.Path("final.mdl"))) return Resumption::kPossible;
    RunState state;
    DescribeRun(data, options, /*with_sounds=*/true, state);
    if (std::filesystem::exists(experiment.Path(kCompletion)) &&
        Input::OpenFile(experiment.Path(kCompletion)).ReadRest() == CompletionMark(state, options, experiment))
      return Resumption::kComplete;
    obstacle = "it has no checkpoint";
  } else if (last->state.step > data.StepsPerEpoch() * options.num_epochs) {
    obstacle = Format("it is past --num-epochs={}", options.num_epochs);
  } else {
    obstacle = FindChange(*last, model, data, options).what;
    const Settings& before = last->state.settings;
    if (obstacle.empty() && before.contains(kSoundContent) && before.at(kSoundContent) != SoundContent(data))
      obstacle = Format("{} has changed", kSoundContent);
  }
  if (!obstacle.empty()) Log("cannot go on in {}: {}", experiment.Dir(), obstacle);
  return obstacle.empty() ? Resumption::kPossible : Resumption::kImpossible;
}

Checkpoint FindStart(Model model, const TrainingData& data, const TrainOptions& options, Experiment& experiment) {
  const int64_t total_steps = data.StepsPerEpoch() * options.num_epochs;
  if (options.schedule.initial_step >= total_steps)
    throw UsageError("--initial-step must be below the run's {} steps", total_steps);
  std::optional<Checkpoint> start = experiment.ReadCheckpoint();
  if (start) {
    if (const auto [what, cure] = FindChange(*start, model, data, options); !what.empty())
      throw Error("cannot resume from {}: {}. {}, or choose another directory", experiment.CheckpointPath(), what,
                  cure);
    Log("resuming from {} after step {}; the given model's weights are not used", experiment.CheckpointPath(),
        start->state.step);
    if (options.call.reset_optimizer) ResetOptimizer(options, *start);
    if (start->state.step > total_steps) {
      throw Error("{} is at epoch {:.4g}, past --num-epochs={}. Raise that, or choose another directory",
                  experiment.CheckpointPath(), static_cast<double>(start->state.step) / data.StepsPerEpoch(),
                  options.num_epochs);
    }
    if (start->state.total_steps != total_steps && start->state.step > 0)
      LogNewLength(start->state, total_steps, options);
  } else if (std::filesystem::exists(experiment.Path("final.mdl"))) {
    throw Error("{} holds a trained model but no checkpoint to go on from. Choose another directory",
                Quote(experiment.Dir()));
  } else {
    start = FromModel(std::move(model), data, options);
  }
  RunState& state = start->state;
  DescribeRun(data, options, /*with_sounds=*/ReportsFiles(), state);
  state.reset_by = ResetMark(options);
  return std::move(*start);
}

}  // namespace timbre
