#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "graph/model.h"
#include "train/objective/tally.h"
#include "train/optimizer/optimizer_state.h"
#include "train/options/schedule.h"

namespace timbre {

struct ScoredModel {
  std::string name;
  double score = 0;  // Lower is better.
};

// Names of model files in the experiment.
struct KeptNames {
  std::vector<std::string> last;     // Newest first.
  std::vector<ScoredModel> best;     // Best first.
  std::vector<std::string> dropped;  // Files to delete once a checkpoint records them as dropped.
};

// The progress of a run. The step determines the position in the data, every random draw and the schedules.
struct RunState {
  int64_t step = 0;  // Steps done.
  int64_t total_steps = 0;
  bool monitor_pending = false;  // True if the Monitor has yet to log, validate and save models for that step.
  Settings settings;
  std::string data_fingerprint;
  std::string valid_fingerprint;
  std::string reset_by;  // A hash of the settings of an unfinished invocation that reset the optimiser.
  UpdateCounts counts;
  int64_t skipped_steps = 0;
  int64_t skipped_in_a_row = 0;
  std::optional<double> best_score;
  Plateau plateau;
  KeptNames kept;
  Tallies epoch_tallies;
  Tallies log_tallies;
  double gradient_norm = 0;  // From the last step that was applied.
  int64_t log_bytes = 0;     // The length of log/train.csv.
  double seconds = 0;
};

// Thrown for a checkpoint that is intact but has a newer format.
class LaterFormatError : public Error {
 public:
  using Error::Error;
};

// A model file with the optimiser's tensors and the run's state added, so it also serves as a model.
struct Checkpoint {
  Model model;
  TensorMap optimizer;
  RunState state;

  static Checkpoint Read(const std::string& path);
  void Write(const std::string& path) const { ToFile().Write(path); }

  // Moves the tensors out of `file`.
  static Checkpoint FromFile(Safetensors& file);
  Safetensors ToFile() const;
};

}  // namespace timbre
