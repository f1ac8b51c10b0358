#pragma once

#include <string>

#include "backend/vectors/embeddings.h"

namespace timbre {

struct LabelErrorOptions {
  double margin = 0.1;
  double outlier_ratio = 0.4;
  double duplicate_ratio = 0.85;
  int num_threads = 1;

  void Register(Options& options);
};

// A line for each pair of speakers who are likely one, and for each utterance that is likely not its speaker's. Within
// a kind, the clearest come first.
std::string FindLabelErrors(Embeddings table, const Script& utt2spk, const LabelErrorOptions& options);

}  // namespace timbre
