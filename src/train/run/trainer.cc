#include "train/run/trainer.h"

#include "base/cpu.h"
#include "base/log.h"
#include "convert/import/import.h"
#include "train/options/saved_settings.h"
#include "train/run/agreement.h"
#include "train/run/data_wait.h"
#include "train/run/monitor.h"
#include "train/run/start.h"
#include "train/run/stop_signal.h"
#include "train/run/suspects.h"

namespace timbre {

namespace {

class Trainer {
 public:
  Trainer(const TrainOptions& options, const Ranks& ranks, TrainingData& data, Experiment& experiment,
          const Checkpoint& start)
      : options_(options),
        ranks_(ranks),
        data_(data),
        state_(start.state),
        end_(options.call.max_steps > 0 ? std::min(options.call.max_steps, state_.total_steps) : state_.total_steps),
        schedule_(options.schedule, state_.total_steps, options.chunks.batch_size),
        learner_(start.model, options, ranks, data.TeacherModel()) {
    ranks.RunAndShareErrors([&] {
      if (ranks.IsLeader()) monitor_.emplace(options, start.model, learner_, experiment, data.StepsPerEpoch(), state_);
      learner_.RestoreOptimizer(start.optimizer, state_.counts);
    });
    ranks.Broadcast(state_.plateau);
    Log("training on {}: {}; {} epochs of {} steps", learner_.Describe(), data.Describe(), options.num_epochs,
        data.StepsPerEpoch());
    Log("a rank has {} cores, with {} threads that compute and {} that make chunks", AvailableCores(),
        options.call.ComputeThreads(), options.call.LoaderThreads());
  }

  void Run() {
    CatchStopSignals();
    const std::unique_ptr<Loader> loader = data_.Load(state_.step, end_);
    Progress progress(end_, state_.step);
    if (state_.monitor_pending) RunMonitor();
    while (state_.step < end_ && !options_.monitor.OutOfPatience(state_.plateau)) {
      const Batch batch = NextBatch(*loader);
      const StepResult result = learner_.Train(batch, state_.step, Rate(state_.step), MarginsAt(state_.step));
      Record(batch, result);
      if (ranks_.IsLeader()) progress.Update(state_.step, Format("loss {:.3f}", result.tallies.Main().MeanLoss()));
      RunMonitor();
    }
    // Skipped steps in a row at the very end leave an untrustworthy model, even if they are fewer than the limit.
    if (state_.skipped_in_a_row > std::min<int64_t>(learner_.Counts().updates, 1)) GiveUp();
    if (options_.monitor.OutOfPatience(state_.plateau)) {
      Log("stopping early at step {}: {} validations brought no gain. best.mdl is the best", state_.step,
          state_.plateau.since_best);
    } else if (state_.step < state_.total_steps) {
      Log("stopping at step {} of {}, for --max-steps", state_.step, state_.total_steps);
    }
    if (ranks_.Size() > 1) ReportAgreement(ranks_, learner_.CurrentModel().tensors);
    ranks_.OnLeader([&] { monitor_->Finish(); });
  }

 private:
  double Rate(int64_t step) const { return schedule_.LearningRate(step, state_.plateau); }

  Margins MarginsAt(int64_t step) const {
    return options_.objective.margin.At(static_cast<double>(step) / state_.total_steps,
                                        options_.objective.loss.inter_margin);
  }

  // The state is consistent between steps, so an error or a signal there saves a checkpoint and loses no work.
  void BetweenSteps(const std::function<void()>& function) {
    try {
      ranks_.RunAndShareErrors([&] {
        ThrowIfStopWasAsked();
        function();
      });
    } catch (const Error&) {
      // The cause may be a damaged augmentation sound, which the user will replace.
      const bool has_changed = !StopWasAsked() && state_.settings.erase(kSoundContent) > 0;
      ranks_.OnLeader([&] { monitor_->SaveCheckpoint(has_changed); });
      if (Join(ranks_.Gather(StopWasAsked() ? "stop" : ""), "").empty()) throw;
      SetStatusLine({});
      const std::string message = Format(
          "stopped by a signal, with a checkpoint after step {}. The same command goes on from there", state_.step);
      if (ranks_.Size() > 1) throw SharedError("{}", message);
      Warn("{}", message);
      DieOfStopSignal();
    }
  }

  Batch NextBatch(Loader& loader) {
    const Stopwatch clock;
    Batch batch;
    BetweenSteps([&] { batch = loader.Next(); });
    if (monitor_) monitor_->AddDataWait(clock.Seconds());
    if (const auto share = data_wait_.Add(clock.Seconds(), since_start_.Seconds()); share && ranks_.IsLeader())
      WarnOfWaiting(*share);
    return batch;
  }

  void WarnOfWaiting(double share) const {
    Warn(
        "{:.0f}% of the time goes to waiting for data. A rank has {} threads that make chunks, and may use {} cores. "
        "Give it more with --num-threads or --num-loader-threads, srun --cpus-per-task, or a recipe's "
        "--threads-per-rank{}",
        100 * share, options_.call.LoaderThreads(), AvailableCores(),
        data_.Dir().shards.empty() ? ". Compressed audio and files on a network are faster packed by nnet-get-egs"
                                   : ". If the cores are idle, copy the shards to a faster disk");
  }

  void RunMonitor() {
    BetweenSteps([&] {
      if (monitor_) monitor_->AfterStep(Rate(state_.step - 1), MarginsAt(state_.step - 1).target);
    });
    ranks_.Broadcast(state_.plateau);
  }

  void Record(const Batch& batch, const StepResult& result) {
    constexpr size_t kNamedInWarning = 5;
    ++state_.step;
    state_.monitor_pending = true;
    if (result.outcome == StepOutcome::kApplied) {
      state_.epoch_tallies += result.tallies;
      state_.log_tallies += result.tallies;
      state_.gradient_norm = result.gradient_norm;
      state_.skipped_in_a_row = 0;
      suspects_.Clear();
      return;
    }
    ++state_.skipped_steps;
    if (result.outcome == StepOutcome::kOverflow) return;
    suspects_.Add(batch, ranks_);
    if (ranks_.IsLeader())
      Warn("skipping step {}: the loss or its gradient is not finite. Likeliest first: {}", state_.step,
           suspects_.Describe(kNamedInWarning));
    if (++state_.skipped_in_a_row >= options_.max_skipped_steps) GiveUp();
  }

  [[noreturn]] void GiveUp() const {
    constexpr size_t kNamedInError = 100;
    const std::string names = suspects_.Describe(kNamedInError);
    throw SharedError(
        "{} steps in a row, up to step {}, were not finite. Train anew with a lower --learning-rate, or check {}",
        state_.skipped_in_a_row, state_.step,
        names.empty() ? "the utterances that the earlier run named" : "these utterances, likeliest first: " + names);
  }

  const TrainOptions& options_;
  const Ranks& ranks_;
  TrainingData& data_;
  RunState state_;
  int64_t end_;
  Schedule schedule_;
  Learner learner_;
  std::optional<Monitor> monitor_;  // Only rank 0 has a monitor.
  SuspectUtterances suspects_;
  Stopwatch since_start_;
  DataWait data_wait_;
};

}  // namespace

void Train(TrainOptions options, const std::string& model_in, const std::string& data_dir, const std::string& exp_dir,
           const Ranks& ranks) {
  KeepFreedMemory();
  Model model;
  std::optional<TrainingData> data;
  Experiment experiment(exp_dir);
  ranks.RunAndShareErrors([&] {
    ChooseDevice(options, ranks);
    model = LoadModel(model_in);
    data.emplace(data_dir, model, options, ranks);
  });
  RequireSameTask(ranks, options, *data, model);
  Checkpoint start;
  ranks.OnLeader([&] {
    experiment.Lock();
    start = FindStart(std::exchange(model, {}), *data, options, experiment);
  });
  BroadcastCheckpoint(ranks, start);
  Trainer trainer(options, ranks, *data, experiment, start);
  model = {};
  const RunState state = std::exchange(start, {}).state;
  ranks.OnLeader([&] { SaveOptions(options, exp_dir); });
  trainer.Run();
  ranks.OnLeader([&] { NoteCompletion(state, options, experiment); });
}

}  // namespace timbre
