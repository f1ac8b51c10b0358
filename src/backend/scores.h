// Score files: an "enroll test score" line for each trial.
#pragma once

#include <string>
#include <vector>

#include "backend/metrics.h"
#include "corpus/trials.h"

namespace timbre {

void WriteScores(const std::string& wxfilename, const TrialList& list, const std::vector<double>& scores);

// Joins a score file to labelled trials by key, in any order. Throws if a trial has no score.
std::vector<LabelledScore> ReadLabelledScores(const std::string& rxfilename, const TrialList& list);

}  // namespace timbre
