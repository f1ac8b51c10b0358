// Diarizes audio as it comes, and never changes what it has said.
#pragma once

#include "diarize/pipeline/diarization.h"

namespace timbre {

// Reads raw 16-bit samples. After each second it writes RTTM for the second that ended half a second before, so a
// moment is labelled at most 1.5 s of audio later.
void DiarizeLive(const Model& model, const DiarizationOptions& options, const std::string& rxfilename,
                 const std::string& wxfilename);

}  // namespace timbre
