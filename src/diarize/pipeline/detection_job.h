#pragma once

#include <string>

#include "audio/decoder.h"
#include "audio/speech_detection.h"
#include "table/job.h"

namespace timbre {

// Detects the speech in each recording of a table, and writes its times as a segments file.
void DetectSpeechInTable(const std::string& rspecifier, const SpeechOptions& options, ChannelOptions channels,
                         const JobOptions& job, const std::string& wxfilename);

}  // namespace timbre
