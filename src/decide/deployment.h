#pragma once

#include <optional>
#include <string>
#include <vector>

#include "decide/judge.h"

namespace timbre {

enum class Scoring { kCosine, kPlda };

struct DeploymentOptions {
  JudgeOptions judge;
  JobOptions job;
  Scoring scoring = Scoring::kCosine;
  int lda_dim = 0;
  int64_t cohort_size = -1;
  int64_t cohort_top = 300;
  std::vector<std::string> qualities = {"duration"};
  std::optional<double> false_accept_rate;
  int64_t train_utterances = 50'000;
  int64_t held_out_utterances = 2000;
  std::string train_vectors;
  bool same_names = false;
  std::string teacher;

  void Register(Options& options);
};

// The network without its classifier, with a scoring chain. The mean, the transform and the cohort come from
// `train_dir`, and the calibration and the threshold from all pairs in `held_out_dir`.
Model Deploy(Model model, const DeploymentOptions& options, const std::string& train_dir,
             const std::string& held_out_dir);

}  // namespace timbre
