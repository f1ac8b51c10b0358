#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "base/file.h"
#include "train/checkpoint.h"
#include "train/validator.h"

namespace timbre {

// One row of log/train.csv.
struct LogRow {
  int64_t step;
  double epoch;
  double learning_rate;
  double margin;
  Tally tally;
  std::optional<Validation> validation;
  double seconds;
};

// The files of one training run, which this holds the lock on.
class Experiment {
 public:
  explicit Experiment(const std::string& dir);

  std::string Path(const std::string& name) const { return dir_ / name; }
  std::string CheckpointPath() const { return Path("checkpoint.ckpt"); }
  std::string EpochPath(int64_t epoch) const { return Path(Format("epoch-{}.mdl", epoch)); }

  // Drops the rows past `length`, which a killed run wrote after its checkpoint.
  void OpenLog(int64_t length);
  // Returns the log's new length.
  int64_t AppendToLog(const LogRow& row);

 private:
  int64_t Append(const std::string& text);

  std::filesystem::path dir_;
  Descriptor lock_;
  Descriptor log_;
};

}  // namespace timbre
