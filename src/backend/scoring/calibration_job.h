// Trains and applies the calibration and fusion of score files.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "backend/scoring/calibration.h"

namespace timbre {

// Names a file for each quality measure in use. The file holds a number for every key of the trials.
struct QualityLists {
  std::array<std::string, kNumQualities> names;

  void Register(Options& options);
};

void TrainCalibrationOnFiles(const QualityLists& lists, double p_target, const std::string& trials_rxfilename,
                             const std::vector<std::string>& score_rxfilenames, const std::string& wxfilename);

void CalibrateFiles(const std::string& calibration_rxfilename, const QualityLists& lists,
                    const std::string& trials_rxfilename, const std::vector<std::string>& score_rxfilenames,
                    const std::string& wxfilename);

}  // namespace timbre
