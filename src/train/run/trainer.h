#pragma once

#include <string>

#include "train/options/train_options.h"

namespace timbre {

// Trains `model_in` on a data directory and writes final.mdl in `exp_dir`, resuming from a checkpoint if there is one.
// Only rank 0 reads or writes there. SIGTERM, SIGINT or SIGUSR1 on any rank ends the run, after a checkpoint.
void Train(TrainOptions options, const std::string& model_in, const std::string& data_dir, const std::string& exp_dir,
           const Ranks& ranks = {});

}  // namespace timbre
