// Splits a corpus's training data into training, validation and calibration sets.
#pragma once

#include <cstdint>
#include <string>

#include "base/options.h"

namespace timbre {

struct TrainingSplitOptions {
  int64_t min_voiced_frames = 0;
  int64_t valid_utterances = 0;
  int64_t valid_speakers = 0;
  std::string calibration_speakers = "0";
  std::string features_dir;
  std::string test_dir;
  std::string energy;

  void Register(Options& options);
};

// Writes the data directory `to`/train, and those of valid, held-out, calibration and test that the options ask for.
void WriteTrainingSplit(const TrainingSplitOptions& options, const std::string& from, const std::string& to);

}  // namespace timbre
