#pragma once

#include <string>

#include "feat/vad.h"
#include "table/job.h"

namespace timbre {

// As in Kaldi, an utterance with no voiced frame is a result, with a warning; a table of only those is an error.
// Unless it is empty, `counts_wspecifier` gets the number of voiced frames.
void DetectVoiceInTable(const VadOptions& options, bool omit_unvoiced, const JobOptions& job,
                        const std::string& feats_rspecifier, const std::string& vad_wspecifier,
                        const std::string& counts_wspecifier);

void SelectVoicedFramesInTable(JobOptions options, const std::string& feats_rspecifier,
                               const std::string& vad_rspecifier, const std::string& feats_wspecifier);

}  // namespace timbre
