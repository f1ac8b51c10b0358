#pragma once

#include <cstdint>
#include <string>

#include "convert/transforms/prune.h"
#include "search/budget.h"

namespace timbre::search {

struct PruneJobOptions {
  PruneOptions prune;
  Budget budget;
  std::string mask;
  std::string write_mask;
  bool fresh_weights = false;
  int64_t seed = 0;

  void Register(Options& options);
  // Throws a UsageError unless exactly one way to choose channels is given.
  void Check(const Options& given) const;
};

// Prunes a model's channels, and logs the costs before and after. With a budget, keeps the largest share that fits.
Model Prune(const Model& model, const PruneJobOptions& options);

}  // namespace timbre::search
