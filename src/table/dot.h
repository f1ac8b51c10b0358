#pragma once

#include <span>

namespace timbre {

// The dot product, accumulated in double precision.
double Dot(std::span<const float> a, std::span<const float> b);

}  // namespace timbre
