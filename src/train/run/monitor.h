#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/progress.h"
#include "train/optimizer/learner.h"
#include "train/run/model_keeper.h"
#include "train/run/train_log.h"
#include "train/run/validator.h"

namespace timbre {

// Runs the tasks that follow a training step: validation, logging, and saving models and checkpoints.
class Monitor {
 public:
  // The monitor keeps a reference to `state` and updates it.
  Monitor(const TrainOptions& options, const Model& start, const Learner& learner, Experiment& experiment,
          int64_t steps_per_epoch, RunState& state);

  void AddDataWait(double seconds) { waited_seconds_ += seconds; }
  // Runs the tasks that are due. If it throws, nothing has changed except files that a retry overwrites.
  void AfterStep(double learning_rate, double margin);

  // Does nothing if the last checkpoint holds this state.
  void SaveCheckpoint(bool even_at_same_step = false);
  // Writes a checkpoint and final.mdl.
  void Finish();

 private:
  bool IsDue(const Interval& interval, const Stopwatch& since) const {
    return interval.IsDueAtStep(state_.step, steps_per_epoch_) || interval.Elapsed(since.Seconds());
  }
  double Epoch() const { return static_cast<double>(state_.step) / steps_per_epoch_; }
  double Seconds() const { return earlier_seconds_ + clock_.Seconds(); }
  Model ModelToKeep() const;
  std::string NameToKeep() const;
  bool KeepsLast() const;
  void UpdateBest(const Validation& validation, const Model& model, const std::string& name);
  void EndEpoch(const std::optional<Validation>& validation);
  void WriteLogRow(double learning_rate, double margin, const std::optional<Validation>& validation);

  const TrainOptions& all_options_;
  const MonitorOptions& options_;
  const Learner& learner_;
  Experiment& experiment_;
  int64_t steps_per_epoch_;
  RunState& state_;
  std::unique_ptr<Validator> validator_;
  ModelKeeper keeper_;
  TrainLog log_;
  std::pair<int64_t, bool> saved_at_;  // The step, and its monitor_pending.
  double earlier_seconds_;
  double waited_seconds_ = 0;
  Stopwatch clock_;
  Stopwatch since_log_;
  Stopwatch since_validation_;
  Stopwatch since_checkpoint_;
};

}  // namespace timbre
