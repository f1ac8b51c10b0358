#pragma once

#include <span>

#include "engine/kernels.h"
#include "graph/model.h"

namespace timbre::engine {

// Measures the input ranges of a folded model's convolutions on normalised features, for Model::calibration (int8).
TensorMap Calibrate(Model model, std::span<const Matrix> features, const Kernels& kernels);

}  // namespace timbre::engine
