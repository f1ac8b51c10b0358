#include "backend/vectors/cosine.h"

#include <cmath>

#include "base/error.h"

namespace timbre {

void ScaleTo(std::span<float> embedding, double length) {
  const double present = std::sqrt(Dot(embedding, embedding));
  if (present == 0 || !std::isfinite(present))
    throw InsufficientDataError("the embedding has length {}, so it has no direction to score", present);
  for (float& value : embedding) value = static_cast<float>(value / (present / length));
}

Vector UnitLength(Vector embedding) {
  ScaleTo(embedding, 1);
  return embedding;
}

}  // namespace timbre
