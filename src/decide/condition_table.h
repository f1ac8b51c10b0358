#pragma once

#include <string>

#include "decide/verifier.h"

namespace timbre {

struct ConditionTableOptions {
  VerifierOptions verifier;
  JobOptions job;
  int64_t utterances = 600;

  void Register(Options& options);
};

// Returns a Markdown table of a deployed model's error rates on all pairs in `data_dir`, with a row for each simulated
// recording condition. A pair that gets no decision counts as rejected.
std::string MakeConditionTable(const Model& model, const ConditionTableOptions& options, const std::string& data_dir);

}  // namespace timbre
