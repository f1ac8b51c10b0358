#pragma once

#include <string>

namespace timbre {

// Figures of the log/train.csv that nnet-train writes.
std::string DrawTrainingCurves(const std::string& rxfilename);

}  // namespace timbre
