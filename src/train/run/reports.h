#pragma once

#include <string>

#include "train/options/train_options.h"

namespace timbre {

// What nnet-train can tell without writing anything.

// The model, and the memory and time that a few steps of training take.
std::string DryRun(const TrainOptions& options, const std::string& model_in, const std::string& data_dir,
                   const std::string& exp_dir);

// The validation of the experiment's checkpoint, or else of the model.
std::string ValidateOnly(const TrainOptions& options, const std::string& model_in, const std::string& exp_dir);

// Whether Train could go on from what `exp_dir` holds, as an exit status.
int CheckResume(const TrainOptions& options, const std::string& model_in, const std::string& data_dir,
                const std::string& exp_dir);

}  // namespace timbre
