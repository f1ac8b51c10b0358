#pragma once

#include <optional>
#include <string>
#include <vector>

#include "decide/scorer_fitting.h"

namespace timbre {

struct DeploymentOptions {
  VerifierOptions verifier;
  JobOptions job;
  BackendOptions backend;
  std::vector<std::string> qualities = {"none"};
  std::optional<double> false_accept_rate;
  int64_t train_utterances = 50'000;
  int64_t held_out_utterances = 2000;
  int64_t copied_utterances = 400;
  std::string train_vectors;
  bool matched_audio = false;
  bool same_names = false;
  std::string teacher;

  void Register(Options& options);
};

// The network without its classifier, with a scoring chain that is fitted on all pairs in `held_out_dir`, as they are
// and degraded. Only a trained back end needs a `train_dir`, which may otherwise be empty.
Model Deploy(Model model, const DeploymentOptions& options, const std::string& train_dir,
             const std::string& held_out_dir);

}  // namespace timbre
