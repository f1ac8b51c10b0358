// The scoring chain as a model file holds it. docs/formats.md describes it.
#pragma once

#include <optional>

#include "backend/chain.h"
#include "graph/model.h"

namespace timbre {

struct StoredChain {
  ScoringChain chain;
  Settings extraction;  // Of the embeddings that it was fitted on.
  double false_accept_rate = 0;

  // Nothing for a model that has none. Throws if it was fitted to other weights.
  static std::optional<StoredChain> Of(const Model& model);
  // For embeddings that were extracted elsewhere, which cannot show whether they were made so.
  void WarnOfVoiceActivity() const;
  void AttachTo(Model& model) const;
};

}  // namespace timbre
