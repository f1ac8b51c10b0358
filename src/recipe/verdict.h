// Decides from its record whether a step must run, and says why.
#pragma once

#include <string>
#include <vector>

#include "recipe/step_record.h"

namespace timbre::recipe {

struct Verdict {
  enum Kind { kUpToDate, kNew, kUnfinished, kForced, kStale, kLostOutput };

  Kind kind = kUpToDate;
  std::string why;
  bool declared_input_changed = false;

  // Updates `record`'s stamps of files that were only touched. An `earlier` step may lack outside inputs (the corpus).
  static Verdict Of(const WorkDir& work, StepRecord& record, const std::vector<std::string>& words, bool earlier);
};

}  // namespace timbre::recipe
