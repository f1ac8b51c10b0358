#pragma once

#include <string>

#include "graph/model.h"

namespace timbre {

// Returns an equivalent model for inference at one position, without a classifier. Batch normalisation is folded into
// the convolution before it, and parallel convolutions that are summed, as in RepVGG, are merged into one.
Model FoldForInference(const Model& model, const std::string& position);

}  // namespace timbre
