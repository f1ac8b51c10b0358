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
  std::string segmentation;

  void Register(Options& options);
};

// The job of nnet-deploy. Returns the model without its classifier, and with a scoring chain and threshold fitted on
// all pairs in `held_out_dir`, clean and degraded. `train_dir` may be empty unless a back end is to be trained.
Model Deploy(Model model, const DeploymentOptions& options, const std::string& train_dir,
             const std::string& held_out_dir);

}  // namespace timbre
