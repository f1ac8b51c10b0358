// Picks one path through a trained supernet, and exports it as an ordinary network.
#pragma once

#include <cstdint>
#include <string>

#include "search/budget.h"

namespace timbre::search {

struct PathOptions {
  Budget budget;
  std::string valid_data;
  int num_paths = 64;
  int64_t num_utterances = 500;
  int64_t seed = 0;
  int num_threads = 1;

  void Register(Options& options);
};

struct PlainNetwork {
  std::string config;
  Model model;  // Inherits the supernet's weights.
};

// Exports the best path within the budget, ranked by EER if there are validation data and else by DARTS's weights.
// `config` is the network config that `supernet` was made from.
PlainNetwork ExportPath(const std::string& config, const Model& supernet, const PathOptions& options);

}  // namespace timbre::search
