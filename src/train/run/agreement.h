// Keeps the ranks of a distributed run consistent: the same checkpoint, settings, data and weights.
#pragma once

#include "dist/ranks.h"
#include "train/data/training_data.h"
#include "train/run/checkpoint.h"

namespace timbre {

// Gives all ranks the checkpoint of rank 0, so that only rank 0 needs the experiment's directory.
void BroadcastCheckpoint(const Ranks& ranks, Checkpoint& checkpoint);

// Throws unless all ranks have the settings, the data and the front end of rank 0.
void RequireSameTask(const Ranks& ranks, const TrainOptions& options, const TrainingData& data, const Model& model);

// Logs whether all ranks have the same tensors.
void ReportAgreement(const Ranks& ranks, const TensorMap& tensors);

}  // namespace timbre
