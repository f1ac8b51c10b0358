#pragma once

#include <cstdint>

#include "train/checkpoint.h"
#include "train/experiment.h"
#include "train/training_data.h"

namespace timbre {

// Under run-step a checkpoint's settings have this key too. Only CanResume compares it, since a run may go on with a
// good sound in place of a bad one.
inline constexpr const char* kSoundContent = "the content of the sounds to add";

// Whether FindStart would succeed, and give the run that these options and data would have made. The log says why not.
bool CanResume(const Model& model, const TrainingData& data, const TrainOptions& options, Experiment& experiment);

// Where a run starts: at the experiment's checkpoint if it has one, and otherwise at `model`, whose classifier and
// heads are then fitted to the data. The log says which. Throws if a change since the checkpoint would corrupt the run.
Checkpoint FindStart(Model model, const TrainingData& data, const TrainOptions& options, Experiment& experiment);

}  // namespace timbre
