#pragma once

#include <span>

#include "table/dot.h"
#include "table/matrix.h"

namespace timbre {

// Length normalisation, as for cosine scoring. Both functions throw if the embedding's length is zero or not finite.
void ScaleTo(std::span<float> embedding, double length);
Vector UnitLength(Vector embedding);

}  // namespace timbre
