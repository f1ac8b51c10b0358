// Reads and writes score files, which have an "enroll test score" line for each trial.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "backend/evaluation/metrics.h"
#include "base/overwrite.h"
#include "corpus/trials.h"

namespace timbre {

inline FileKind ScoresFile() { return {"a list of scores", R"(\S+ \S+ -?\d+\.\d{7}\n)"}; }

// Calls `score` with the index of each trial, on threads.
void WriteScores(const std::string& wxfilename, const TrialList& list, int num_threads,
                 const std::function<double(size_t)>& score);

// Joins a score file to trials by key, in any order. Throws if a trial has no score.
std::vector<double> ReadScores(const std::string& rxfilename, const TrialList& list);
// Like ReadScores, but also throws if a trial has no label.
std::vector<LabelledScore> ReadLabelledScores(const std::string& rxfilename, const TrialList& list);

// Reads lines of "score target" or "score nontarget", the input of Kaldi's compute-eer.
std::vector<LabelledScore> ReadScoresWithLabels(const std::string& rxfilename);

}  // namespace timbre
