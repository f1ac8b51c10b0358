// Whether a step must run, and why.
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

  // Renews the stamps in `record` of files that have only been touched. For an `earlier` step, the corpus may be gone.
  static Verdict Of(const WorkDir& work, StepRecord& record, const std::vector<std::string>& words, bool earlier);
};

}  // namespace timbre::recipe
