#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "graph/model.h"
#include "train/learner.h"

namespace timbre {

// Where a run stands. The step fixes the place in the data, every random draw and the schedules.
struct RunState {
  int64_t step = 0;  // Steps done.
  int64_t total_steps = 0;
  Settings settings;
  std::string data_fingerprint;
  std::string valid_fingerprint;
  std::optional<double> best_score;
  Tally epoch_tally;
  Tally log_tally;
  int64_t log_bytes = 0;  // The length of log/train.csv.
  double seconds = 0;
};

// A model file with the optimiser's tensors and the run's state added, so it also serves as a model.
struct Checkpoint {
  Model model;
  TensorMap optimizer;
  RunState state;

  static Checkpoint Read(const std::string& path);
  void Write(const std::string& path) const;
};

}  // namespace timbre
