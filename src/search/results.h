// A search's tables and its plot.
#pragma once

#include <string>
#include <vector>

#include "search/strategy.h"
#include "search/trial_dir.h"

namespace timbre::search {

struct ResultRow {
  std::string name;
  SpacePoint point;
  TrialRecord record;  // With its rungs so far.
  int rank = 0;        // From 1; 0 if it has none.
};

// results.csv.
std::string ResultsTable(const std::vector<Dimension>& dimensions, const std::vector<ResultRow>& rows);

// The ranked points of an earlier search, the best first, with -1 for a value that this space lacks.
std::vector<SpacePoint> ReadEarlierPoints(const std::string& dir_or_table, const std::vector<Dimension>& dimensions);

// An HTML page of EER against cost.
std::string ParetoPage(const std::vector<Trial>& trials, const std::string& cost_label);

inline std::string TrialName(const Trial& trial) { return Format("trial-{}", trial.number); }

}  // namespace timbre::search
