#pragma once

#include <string>

#include "feat/vad.h"
#include "table/job.h"

namespace timbre {

// As in Kaldi, an utterance with no voiced frame is a result, with a warning; a table of only those is an error.
void DetectVoiceInTable(const VadOptions& options, bool omit_unvoiced, const JobOptions& job,
                        const std::string& feats_rspecifier, const std::string& vad_wspecifier);

void SelectVoicedFramesInTable(JobOptions options, const std::string& feats_rspecifier,
                               const std::string& vad_rspecifier, const std::string& feats_wspecifier);

}  // namespace timbre
