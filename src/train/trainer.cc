#include "train/trainer.h"

#include <filesystem>

#include "base/cpu.h"
#include "base/log.h"
#include "base/progress.h"
#include "graph/weights.h"
#include "train/experiment.h"
#include "train/loader.h"
#include "train/sampler.h"
#include "train/schedule.h"

namespace timbre {

namespace {

Checkpoint FreshStart(Model model, const DataDir& data, const Sampler& sampler, const RunSettings& settings) {
  if (model.labels.empty() && model.NumClasses() > 0 && model.NumClasses() != std::ssize(data.speakers)) {
    Warn("the model was made for {} speakers, but the data have {}. Going by the data", model.NumClasses(),
         data.speakers.size());
  }
  const int64_t kept = SetLabels(model, sampler.Labels(), settings.chunks.seed);
  Log("starting from the given model, with {} of its classifier's rows", kept);
  return {.model = std::move(model),
          .state = {.settings = SettingsOf(settings), .data_fingerprint = Format("{:x}", data.Fingerprint())}};
}

// What has changed since `checkpoint` that would make it another run; empty if nothing.
std::string DescribeChange(const Checkpoint& checkpoint, const Model& model, const DataDir& data,
                           const Sampler& sampler, const RunSettings& settings) {
  const std::vector<std::string> differences = Differences(checkpoint.state.settings, SettingsOf(settings));
  if (!differences.empty()) return Format("settings have changed ({})", Join(differences, "; "));
  if (checkpoint.state.data_fingerprint != Format("{:x}", data.Fingerprint()) ||
      checkpoint.model.labels != sampler.Labels()) {
    return Format("the utterances or speakers of {} have changed", Quote(data.path));
  }
  return DescribeMismatch(checkpoint.model, model);
}

class Trainer {
 public:
  Trainer(const TrainOptions& options, const DataDir& data, Sampler& sampler, Experiment& experiment,
          const Checkpoint& start)
      : options_(options),
        sampler_(sampler),
        experiment_(experiment),
        steps_per_epoch_(sampler.StepsPerEpoch()),
        total_steps_(steps_per_epoch_ * options.num_epochs),
        schedule_(options.run.schedule, total_steps_),
        maker_(data, start.model.front_end, options.run.chunks),
        validator_(options.valid_data.empty() ? nullptr : std::make_unique<Validator>(start.model, options)),
        learner_(start.model, options),
        state_(start.state),
        earlier_seconds_(state_.seconds) {
    if (state_.step > 0) Resume(start);
    state_.total_steps = total_steps_;
    // Scores on other data do not compare.
    const std::string valid_fingerprint = validator_ ? Format("{:x}", validator_->Fingerprint()) : "";
    if (std::exchange(state_.valid_fingerprint, valid_fingerprint) != valid_fingerprint) state_.best_score.reset();
    experiment_.OpenLog(state_.log_bytes);
    Log("training on {}: {} utterances of {} speakers in {} classes, from {}; {} epochs of {} steps",
        learner_.Describe(), data.utterances.size(), data.speakers.size(), sampler.Labels().size(),
        data.holds_features ? "stored features" : "audio", options.num_epochs, steps_per_epoch_);
  }

  void Run() {
    Loader loader(
        maker_, [&](int64_t step) { return sampler_.Plan(step); }, state_.step, total_steps_,
        options_.num_loader_threads);
    Progress progress(total_steps_, state_.step);
    while (state_.step < total_steps_) {
      const Tally tally = learner_.Train(loader.Next(), state_.step, schedule_.LearningRate(state_.step),
                                         schedule_.Margin(state_.step));
      ++state_.step;
      state_.epoch_tally += tally;
      state_.log_tally += tally;
      progress.Update(state_.step, Format("loss {:.3f}", state_.epoch_tally.MeanLoss()));

      if (state_.step % steps_per_epoch_ == 0) {
        EndEpoch();
      } else {
        if (state_.step % options_.log_steps == 0) WriteLogRow({});
        if (since_checkpoint_.Seconds() >= options_.checkpoint_seconds) SaveCheckpoint();
      }
    }
    learner_.CurrentModel().Write(experiment_.Path("final.mdl"));
    Log("wrote {}", experiment_.Path("final.mdl"));
  }

 private:
  void Resume(const Checkpoint& start) {
    if (state_.step > total_steps_) {
      throw Error("{} is at epoch {:.4g}, past --num-epochs={}. Raise that, or choose another directory",
                  experiment_.CheckpointPath(), Epoch(), options_.num_epochs);
    }
    learner_.RestoreOptimizer(start.optimizer);
    Log("resuming from {} after step {}; the given model's weights are not used", experiment_.CheckpointPath(),
        state_.step);
    if (state_.total_steps == total_steps_) return;
    const Schedule before(options_.run.schedule, state_.total_steps);
    Log("the run now has {} steps instead of {}, so the learning rate goes from {:.3g} to {:.3g} and the margin from "
        "{:.3g} to {:.3g}",
        total_steps_, state_.total_steps, before.LearningRate(state_.step - 1), schedule_.LearningRate(state_.step),
        before.Margin(state_.step - 1), schedule_.Margin(state_.step));
  }

  double Epoch() const { return static_cast<double>(state_.step) / steps_per_epoch_; }
  double Seconds() const { return earlier_seconds_ + clock_.Seconds(); }

  // The checkpoint comes last: a run killed before it repeats all of this.
  void EndEpoch() {
    const int64_t epoch = state_.step / steps_per_epoch_;
    const auto validation = validator_ ? std::optional(validator_->Run(learner_)) : std::nullopt;
    const Tally tally = std::exchange(state_.epoch_tally, {});
    Log("epoch {} of {}: loss {:.3f}, accuracy {:.1f}%{}; {:.0f} s", epoch, options_.num_epochs, tally.MeanLoss(),
        100 * tally.Accuracy(), validation ? "; validation " + validation->Describe() : "", Seconds());
    WriteLogRow(validation);

    const Model model = learner_.CurrentModel();
    if (options_.keep_epochs > 0) {
      model.Write(experiment_.EpochPath(epoch));
      std::filesystem::remove(experiment_.EpochPath(epoch - options_.keep_epochs));
    }
    if (validation && (!state_.best_score || validation->Score() < *state_.best_score)) {
      state_.best_score = validation->Score();
      model.Write(experiment_.Path("best.mdl"));
    }
    SaveCheckpoint();
  }

  void WriteLogRow(const std::optional<Validation>& validation) {
    state_.log_bytes = experiment_.AppendToLog({state_.step, Epoch(), schedule_.LearningRate(state_.step - 1),
                                                schedule_.Margin(state_.step - 1), std::exchange(state_.log_tally, {}),
                                                validation, Seconds()});
  }

  void SaveCheckpoint() {
    state_.seconds = Seconds();
    Checkpoint{learner_.CurrentModel(), learner_.OptimizerState(), state_}.Write(experiment_.CheckpointPath());
    since_checkpoint_ = {};
  }

  const TrainOptions& options_;
  Sampler& sampler_;
  Experiment& experiment_;
  int64_t steps_per_epoch_;
  int64_t total_steps_;
  Schedule schedule_;
  ChunkMaker maker_;
  std::unique_ptr<Validator> validator_;
  Learner learner_;
  RunState state_;
  double earlier_seconds_;
  Stopwatch clock_;
  Stopwatch since_checkpoint_;
};

}  // namespace

void Train(const TrainOptions& options, const std::string& model_in, const std::string& data_dir,
           const std::string& exp_dir) {
  KeepFreedMemory();
  Model model = Model::Read(model_in);
  if (options.run.chunks.chunk_frames < model.graph.MinFrames())
    throw UsageError("--chunk-frames must be at least {} for this network", model.graph.MinFrames());
  const DataDir data = DataDir::Read(data_dir, options.input);
  Sampler sampler(data, options.run.chunks);
  Experiment experiment(exp_dir);

  Checkpoint start;
  if (std::filesystem::exists(experiment.CheckpointPath())) {
    start = Checkpoint::Read(experiment.CheckpointPath());
    if (const std::string change = DescribeChange(start, model, data, sampler, options.run); !change.empty()) {
      throw Error("cannot resume from {}: {}. Undo that, or choose another directory", experiment.CheckpointPath(),
                  change);
    }
  } else if (std::filesystem::exists(experiment.Path("final.mdl"))) {
    throw Error("{} holds a trained model but no checkpoint to go on from. Choose another directory", Quote(exp_dir));
  } else {
    start = FreshStart(std::move(model), data, sampler, options.run);
  }
  Trainer(options, data, sampler, experiment, start).Run();
}

}  // namespace timbre
