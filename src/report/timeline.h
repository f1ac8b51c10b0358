#pragma once

#include <string>

#include "diarize/evaluation/der.h"

namespace timbre {

// An HTML report on diarization: error rates, and a timeline of reference and hypothesis turns for each recording.
std::string MakeTimelineReport(const std::string& title, const DerOptions& options, const ScoredRecordings& scored);

}  // namespace timbre
