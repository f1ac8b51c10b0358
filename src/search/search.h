#pragma once

#include <string>

#include "search/budget.h"
#include "search/strategy.h"

namespace timbre::search {

struct SearchOptions {
  enum class Cost { kAuto, kParameters, kOperations, kLatency };

  StrategyOptions strategy;
  Budget budget;
  Cost cost = Cost::kAuto;
  std::string valid_data;
  int valid_speakers = 0;
  std::string from;
  int num_finals = 1;
  std::string launcher = "run_local.sh";
  int num_threads = 1;
  std::string work_dir = ".";

  void Register(Options& options);
};

// Merges the space's search. keys with the options `given` on the command line, which win.
SearchOptions MergeSearchOptions(const Options& given, const std::vector<Assignment>& space_lines);

// Runs or resumes a search over architectures and hyperparameters. docs/compression.md describes `exp_dir`.
void Search(const SearchOptions& options, const std::vector<Assignment>& space_lines, const std::string& data_dir,
            const std::string& exp_dir);

}  // namespace timbre::search
