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

// Finds likely label errors in a corpus from its embeddings. Returns a line for each duplicate speaker, mislabelled
// utterance and outlier. Within each kind, the clearest cases come first.
std::string FindLabelErrors(Embeddings table, const Script& utt2spk, const LabelErrorOptions& options);

}  // namespace timbre
