#pragma once

#include <string>

#include "train/options/train_options.h"

namespace timbre {

// Merges the training options. From lowest to highest priority: defaults, presets, `exp_dir`/train.conf, and `given`.
TrainOptions LayerOptions(const Options& given, const std::string& exp_dir, const Ranks& ranks = {});

// Writes `exp_dir`/train.conf, which is also a --config file.
void SaveOptions(const TrainOptions& options, const std::string& exp_dir);

}  // namespace timbre
