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

// A Markdown table of the error rates of a model from nnet-deploy on all pairs in `data_dir`, with a row for each
// condition. A pair that gets no decision counts as rejected.
std::string MakeConditionTable(const Model& model, const ConditionTableOptions& options, const std::string& data_dir);

}  // namespace timbre
