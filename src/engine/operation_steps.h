#pragma once

#include "engine/layout.h"
#include "graph/model.h"

namespace timbre::engine {

// Makes the step that computes any stage but a convolution: pooling, attention, normalisation, reshaping and so on.
Step OperationStep(const Kernels& kernels, const Model& model, const Layout& layout, const Stage& stage);

}  // namespace timbre::engine
