#pragma once

#include <string>

namespace timbre {

// HTML plots of the loss, accuracy, validation EER and learning rate in the log/train.csv that nnet-train writes.
std::string DrawTrainingCurves(const std::string& rxfilename);

}  // namespace timbre
