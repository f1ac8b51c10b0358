#pragma once

#include <cstdint>

#include "train/checkpoint.h"
#include "train/experiment.h"
#include "train/training_data.h"

namespace timbre {

// Where a run starts: at the experiment's checkpoint if it has one, and otherwise at `model`, whose classifier and
// heads are then fitted to the data. The log says which. Throws if a change since the checkpoint would corrupt the run.
Checkpoint FindStart(Model model, const TrainingData& data, const TrainOptions& options, Experiment& experiment);

}  // namespace timbre
