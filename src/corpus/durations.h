#pragma once

#include <string_view>

#include "corpus/data_lists.h"
#include "table/job.h"

namespace timbre {

// Makes utt2dur, each utterance's duration in seconds, from segments, audio headers or else feature frame counts.
Script MeasureDurations(const DataLists& data, const JobOptions& options);

// Adds utt2dur to `data`, unless it already covers every utterance.
void EnsureDurations(DataLists& data);

// Looks up an utterance in utt2dur, which must list it.
double SecondsOf(const DataLists& data, std::string_view utterance);

}  // namespace timbre
