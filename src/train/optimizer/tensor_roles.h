#pragma once

#include <map>
#include <set>
#include <string>

#include "graph/model.h"
#include "train/options/train_options.h"

namespace timbre {

// How the optimiser treats a tensor.
struct Treatment {
  double weight_decay = 0;
  double rate_factor = 1;

  auto operator<=>(const Treatment&) const = default;
};

// What the options' patterns come to for a model. A tensor in none of these is frozen.
struct TensorRoles {
  // Throws if a pattern matches nothing, or nothing is left to train.
  static TensorRoles Of(const Model& model, const OptimizerOptions& options);

  std::map<std::string, Treatment> trained;
  std::set<std::string> statistics;  // Of normalisation that follows the data.
  std::set<Value> frozen_norms;
};

}  // namespace timbre
