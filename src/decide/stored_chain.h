// Reads and writes the scoring chain in a model file. docs/formats.md describes the format.
#pragma once

#include <optional>

#include "backend/scoring/chain.h"
#include "convert/import/catalogue.h"
#include "graph/model.h"

namespace timbre {

struct StoredChain {
  ScoringChain chain;
  double false_accept_rate = 0;
  int64_t training_speakers = 0;  // The network's number of labels, since a deployed model drops their names.
  bool matched_audio = false;     // Whether the threshold was set without degraded copies.

  // Returns nothing if the model has no chain. Throws if the chain was fitted to other weights.
  static std::optional<StoredChain> Of(const Model& model);
  void AttachTo(Model& model) const;
};

// The chain that the catalogue has for a model, for use on stored embeddings. It must have one.
ScoringChain ChainOf(const ListedModel& listed);

}  // namespace timbre
