// The scoring chain as a model file holds it. docs/formats.md describes it.
#pragma once

#include <optional>

#include "backend/scoring/chain.h"
#include "graph/model.h"

namespace timbre {

struct StoredChain {
  ScoringChain chain;
  double false_accept_rate = 0;
  int64_t training_speakers = 0;  // How many labels the network had, which a deployed model does not keep.

  // Nothing for a model that has none. Throws if it was fitted to other weights.
  static std::optional<StoredChain> Of(const Model& model);
  void AttachTo(Model& model) const;
};

}  // namespace timbre
