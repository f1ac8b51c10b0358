// Decides whether a training run resumes from a checkpoint or starts from the given model.
#pragma once

#include "train/data/training_data.h"
#include "train/run/checkpoint.h"
#include "train/run/experiment.h"

namespace timbre {

// Under run-step a checkpoint's settings have this key too. Only CheckResumption compares it, since a run may resume
// after a damaged augmentation sound has been replaced.
inline constexpr const char* kSoundContent = "the content of the sounds to add";

// The exit status of nnet-train --check-resume.
enum class Resumption { kPossible = 0, kImpossible = 3, kComplete = 4 };

// Checks that FindStart would succeed and continue the run that these options and data define, or logs why not. A run
// is complete if final.mdl came from these options and data, and its checkpoints have since been removed.
Resumption CheckResumption(const Model& model, const TrainingData& data, const TrainOptions& options,
                           Experiment& experiment);

// At the end of a run under run-step, writes the marker that CheckResumption needs once the checkpoints are gone.
void NoteCompletion(const RunState& state, const TrainOptions& options, const Experiment& experiment);

// Returns the experiment's checkpoint if it has one, and otherwise `model` with its classifier and heads fitted to the
// data. The log says which. Throws if a change since the checkpoint would corrupt the run.
Checkpoint FindStart(Model model, const TrainingData& data, const TrainOptions& options, Experiment& experiment);

}  // namespace timbre
