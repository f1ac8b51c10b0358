#pragma once

#include <string>

#include "diarize/evaluation/der.h"

namespace timbre {

// A page with the error rates, and for each recording the reference's turns above those that were found.
std::string MakeTimelineReport(const std::string& title, const DerOptions& options, const ScoredRecordings& scored);

}  // namespace timbre
