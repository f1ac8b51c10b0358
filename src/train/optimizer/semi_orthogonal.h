#pragma once

#include "nnet/network.h"
#include "train/optimizer/tensor_roles.h"

namespace timbre {

// Moves the trained weights of the graph's semi-orthogonal convolutions one step towards that constraint.
void KeepSemiOrthogonal(const Graph& graph, const TorchTensors& tensors, const TensorRoles& roles);

}  // namespace timbre
