// Puts speakers on the words or cues of a transcript: Whisper's JSON, SRT, WebVTT or CTM.
#pragma once

#include <string>

namespace timbre {

// Writes the transcript again in its own format, which its content shows. A word or cue gets whoever talks most during
// it, or else the nearest speaker. `recording` may be empty if the RTTM has only one, or the transcript is a CTM.
void AttachSpeakers(const std::string& rttm_rxfilename, const std::string& recording,
                    const std::string& transcript_rxfilename, const std::string& wxfilename);

}  // namespace timbre
