#pragma once

#include <map>
#include <set>
#include <string>

#include "graph/model.h"
#include "train/options/train_options.h"

namespace timbre {

struct Hyperparameters {
  double weight_decay = 0;
  double rate_factor = 1;

  auto operator<=>(const Hyperparameters&) const = default;
};

// Sorts a model's tensors into trained weights and running statistics, by the options' patterns. The rest are frozen.
struct TensorRoles {
  // Throws if a pattern matches nothing, or nothing is left to train.
  static TensorRoles Of(const Model& model, const OptimizerOptions& options);

  std::map<std::string, Hyperparameters> trained;
  std::set<std::string> statistics;  // The running statistics of the batch norms that are not frozen.
  std::set<Value> frozen_norms;
};

}  // namespace timbre
