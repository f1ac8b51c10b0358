#pragma once

#include <span>

#include "table/dot.h"
#include "table/matrix.h"

namespace timbre {

// Throws if there is nothing to scale.
void ScaleTo(std::span<float> embedding, double length);
Vector UnitLength(Vector embedding);

}  // namespace timbre
