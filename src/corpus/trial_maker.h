#pragma once

#include <cstdint>
#include <string>

#include "base/options.h"
#include "corpus/data_lists.h"

namespace timbre {

struct TrialOptions {
  int64_t num_targets = 20'000;
  int64_t num_nontargets = 200'000;
  bool same_gender = false;
  bool different_session = false;
  int64_t seed = 0;

  void Register(Options& options);
};

// Writes a trial list in Kaldi's layout, sampled uniformly and without replacement from the pairs that are allowed.
void WriteTrials(const DataLists& data, const TrialOptions& options, const std::string& wxfilename);

}  // namespace timbre
