#pragma once

#include <string>

#include "train/options/train_options.h"

namespace timbre {

// The options of a call: defaults, then presets, then what `exp_dir` has saved, then those that were set in `given`.
TrainOptions LayerOptions(const Options& given, const std::string& exp_dir, const Ranks& ranks = {});

// Writes `exp_dir`/train.conf, which is also a --config file.
void SaveOptions(const TrainOptions& options, const std::string& exp_dir);

}  // namespace timbre
