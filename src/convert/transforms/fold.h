#pragma once

#include <string>

#include "graph/model.h"

namespace timbre {

// The same function as `model` at one position, for inference: normalisation is folded into the convolution
// before it, and a sum of convolutions of one value, as in RepVGG, into one convolution. It has no classifier.
Model FoldForInference(const Model& model, const std::string& position);

}  // namespace timbre
