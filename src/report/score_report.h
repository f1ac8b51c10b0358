#pragma once

#include <optional>
#include <string>
#include <vector>

#include "backend/evaluation/metrics.h"

namespace timbre {

struct ReportOptions {
  std::string title = "Speaker verification";
  std::string notes;
  std::string train_log;
  std::string vectors;
  std::string utt2spk;
  std::optional<double> threshold;
  DetectionCosts costs;

  void Register(Options& options);
};

// A page on the score files of one trial list, each named by its file's name. The worst errors are the last one's.
std::string MakeScoreReport(const ReportOptions& options, const std::string& trials_rxfilename,
                            const std::vector<std::string>& score_rxfilenames);

}  // namespace timbre
