// The modes of nnet-train that write nothing: --dry-run, --valid-only and --check-resume.
#pragma once

#include <string>

#include "train/options/train_options.h"

namespace timbre {

// Describes the model, and the memory and time that a few steps of training take.
std::string DryRun(TrainOptions options, const std::string& model_in, const std::string& data_dir,
                   const std::string& exp_dir);

// Validates the experiment's checkpoint, or else the model, and returns the result as text.
std::string ValidateOnly(TrainOptions options, const std::string& model_in, const std::string& exp_dir);

// Returns the exit status that says whether Train could resume from `exp_dir`.
int CheckResume(const TrainOptions& options, const std::string& model_in, const std::string& data_dir,
                const std::string& exp_dir);

}  // namespace timbre
