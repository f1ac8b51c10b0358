#pragma once

#include <functional>

#include "graph/model.h"
#include "train/data/batch.h"
#include "train/objective/tally.h"
#include "train/options/train_options.h"

namespace timbre {

// Computes a validation batch's loss and embeddings: Objective::Evaluate, for files that do not include LibTorch.
using Evaluator = std::function<Tally(const Batch& batch, Matrix& embeddings)>;

Evaluator MakeEvaluator(const Model& model, const TrainOptions& options);

}  // namespace timbre
