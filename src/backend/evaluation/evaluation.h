// The report that compute-metrics prints for a score file: EER, DCF and Cllr, with optional intervals and breakdowns.
#pragma once

#include <optional>
#include <string>

#include "backend/evaluation/metrics.h"

namespace timbre {

struct EvaluationOptions {
  DetectionCosts costs;
  bool as_json = false;
  bool scores_are_llrs = false;
  double false_accept_rate = 0;
  std::optional<double> threshold;
  std::string utt2spk;
  std::string labels;
  int num_draws = 0;
  int64_t seed = 0;
  int num_threads = 1;

  void Register(Options& options);
};

std::string Evaluate(const EvaluationOptions& options, const std::string& trials_rxfilename,
                     const std::string& scores_rxfilename);

}  // namespace timbre
