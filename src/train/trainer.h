#pragma once

#include <string>

#include "train/train_options.h"

namespace timbre {

// Trains `model_in` on a data directory and leaves final.mdl in `exp_dir`, going on from its checkpoint if it has one.
// SIGTERM and SIGINT end the process, after a checkpoint.
void Train(const TrainOptions& options, const std::string& model_in, const std::string& data_dir,
           const std::string& exp_dir);

}  // namespace timbre
