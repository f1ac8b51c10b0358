#pragma once

#include <string>

#include "feat/vad.h"
#include "table/job.h"

namespace timbre {

// Runs voice activity detection on a table of features. As in Kaldi, an utterance with no voiced frame only gets a
// warning, unless all are so. If given, `counts_wspecifier` gets each utterance's number of voiced frames.
void DetectVoiceInTable(const VadOptions& options, bool omit_unvoiced, const JobOptions& job,
                        const std::string& feats_rspecifier, const std::string& vad_wspecifier,
                        const std::string& counts_wspecifier);

void SelectVoicedFramesInTable(JobOptions options, const std::string& feats_rspecifier,
                               const std::string& vad_rspecifier, const std::string& feats_wspecifier);

}  // namespace timbre
