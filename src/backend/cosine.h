#pragma once

#include <span>

#include "table/matrix.h"

namespace timbre {

// Summed in double precision.
double Dot(std::span<const float> a, std::span<const float> b);

// Throws if there is nothing to scale.
void ScaleTo(std::span<float> embedding, double length);
Vector UnitLength(Vector embedding);

}  // namespace timbre
