#pragma once

#include <string_view>

#include "corpus/data_lists.h"
#include "table/job.h"

namespace timbre {

// The seconds of each utterance, as utt2dur has them: from segments, from the audio's headers, or else from the
// frames of stored features.
Script MeasureDurations(const DataLists& data, const JobOptions& options);

// Measures them, unless utt2dur has them all.
void EnsureDurations(DataLists& data);

// From utt2dur, which must have it.
double SecondsOf(const DataLists& data, std::string_view utterance);

}  // namespace timbre
