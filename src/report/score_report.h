#pragma once

#include <optional>
#include <string>
#include <vector>

#include "backend/evaluation/metrics.h"

namespace timbre {

struct ReportOptions {
  std::string title = "Speaker verification";
  std::string summary;
  std::string notes;
  std::vector<std::string> names;
  std::string wav_scp;
  std::string segments;
  std::string train_log;
  std::string vectors;
  std::string utt2spk;
  std::optional<double> threshold;
  DetectionCosts costs;

  void Register(Options& options);
};

// An HTML report on one trial list's score files: metrics, DET curves, histograms and the last file's worst errors.
// Its links to audio start from the path `page`.
std::string MakeScoreReport(const ReportOptions& options, const std::string& trials_rxfilename,
                            const std::vector<std::string>& score_rxfilenames, const std::string& page);

}  // namespace timbre
