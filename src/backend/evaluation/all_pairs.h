#pragma once

#include <cstdint>
#include <vector>

#include "table/matrix.h"

namespace timbre {

struct Embedded {
  int64_t speaker;
  Vector unit;
};

// In percent, by cosine.
double EerOverPairs(const std::vector<Embedded>& items);

}  // namespace timbre
