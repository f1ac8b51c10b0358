// Writes and reads a search's table of results, and plots its Pareto front.
#pragma once

#include <string>
#include <vector>

#include "search/strategy.h"
#include "search/trial_dir.h"

namespace timbre::search {

struct ResultRow {
  std::string name;
  SpacePoint point;
  TrialRecord record;  // Holds the rungs trained so far.
  int rank = 0;        // Counts from 1; 0 if the trial is not ranked.
};

// Returns the text of results.csv or pareto.csv.
std::string ResultsTable(const std::vector<Dimension>& dimensions, const std::vector<ResultRow>& rows);

// The ranked points of an earlier search, the best first, with -1 for a value that this space lacks.
std::vector<SpacePoint> ReadEarlierPoints(const std::string& dir_or_table, const std::vector<Dimension>& dimensions);

// An HTML page of EER against cost.
std::string ParetoPage(const std::vector<Trial>& trials, const std::string& cost_label);

inline std::string TrialName(const Trial& trial) { return Format("trial-{}", trial.number); }

}  // namespace timbre::search
