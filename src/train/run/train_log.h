#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "train/objective/tally.h"
#include "train/run/event_file.h"
#include "train/run/validator.h"

namespace timbre {

struct LogRow {
  int64_t step;
  double epoch;
  double learning_rate;
  double margin;
  Tallies tallies;
  std::optional<Validation> validation;
  double seconds;
  double gradient_norm;
  double weight_norm;
  double data_wait;  // The fraction of the time since the previous row that was spent waiting for data.
  int64_t skipped_steps;
};

// Writes training progress to train.csv and to a TensorBoard event file.
class TrainLog {
 public:
  // Drops what a killed run wrote after its checkpoint, which was at `step` with `csv_bytes` written.
  TrainLog(const std::string& dir, int64_t step, int64_t csv_bytes);

  void Write(const LogRow& row);
  int64_t CsvBytes() const { return kept_bytes_ + csv_->Tell(); }

 private:
  int64_t kept_bytes_;
  std::unique_ptr<Output> csv_;
  EventFile events_;
};

}  // namespace timbre
