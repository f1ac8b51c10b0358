#pragma once

#include <cstdint>

#include "train/data/training_data.h"
#include "train/run/checkpoint.h"
#include "train/run/experiment.h"

namespace timbre {

// Under run-step a checkpoint's settings have this key too. Only CheckResumption compares it, since a run may go on
// with a good sound in place of a bad one.
inline constexpr const char* kSoundContent = "the content of the sounds to add";

// The exit status of nnet-train --check-resume.
enum class Resumption { kPossible = 0, kImpossible = 3, kComplete = 4 };

// Whether FindStart would succeed, and give the run that these options and data would have made. The log says why not.
// A run is complete if it has left this call's final.mdl, and its checkpoints have since been removed.
Resumption CheckResumption(const Model& model, const TrainingData& data, const TrainOptions& options,
                           Experiment& experiment);

// At the end of a run under run-step, leaves what CheckResumption needs once the checkpoints are gone.
void NoteCompletion(const RunState& state, const TrainOptions& options, const Experiment& experiment);

// Where a run starts: at the experiment's checkpoint if it has one, and otherwise at `model`, whose classifier and
// heads are then fitted to the data. The log says which. Throws if a change since the checkpoint would corrupt the run.
Checkpoint FindStart(Model model, const TrainingData& data, const TrainOptions& options, Experiment& experiment);

}  // namespace timbre
