#pragma once

#include <span>

namespace timbre {

// Summed in double precision.
double Dot(std::span<const float> a, std::span<const float> b);

}  // namespace timbre
