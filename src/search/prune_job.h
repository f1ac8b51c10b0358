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

// With a budget, it keeps the largest share that fits. Logs what is gained.
Model Prune(const Model& model, const PruneJobOptions& options);

}  // namespace timbre::search
