#pragma once

#include <cstdint>
#include <vector>

#include "table/matrix.h"

namespace timbre {

struct LabelledEmbedding {
  int64_t speaker;
  Vector unit;
};

// Returns the equal error rate, in percent, of cosine scoring on all pairs of the unit-length embeddings.
double EerOverPairs(const std::vector<LabelledEmbedding>& items);

}  // namespace timbre
