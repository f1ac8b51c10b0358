#include "base/tool.h"
#include "diarize/output/transcript.h"

constexpr std::string_view kUsage = R"(
Put the speakers of an RTTM file on the words or cues of a transcript: Whisper's JSON, SRT, WebVTT or CTM.
The output has the transcript's format.

Usage: attach-speakers [options] <rttm> <transcript> <transcript-out>
 e.g.: attach-speakers meeting.rttm meeting.srt with-speakers.srt
)";

int main(int argc, char** argv) {
  using namespace timbre;
  return RunTool(argc, argv, kUsage, [](CommandLine& line) {
    std::string recording;
    line.Add("recording", &recording, "Which of the RTTM's recordings the transcript is of, if it has several");
    const auto [rttm_in, transcript_in, transcript_out] = line.Parse<3>();
    AttachSpeakers(rttm_in, recording, transcript_in, transcript_out);
  });
}
