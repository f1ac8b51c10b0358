#include "base/tool.h"
#include "diarize/pipeline/speech_finder.h"

constexpr std::string_view kUsage = R"(
Write the speech in each recording as a segments file. A segmentation network finds it, or with
--segmentation=energy its loudness and pitch, by which music passes for speech.

Usage: detect-speech [options] <wav-rspecifier> <segments-out>
 e.g.: detect-speech scp:wav.scp speech.segments
)";

int main(int argc, char** argv) {
  using namespace timbre;
  return RunTool(argc, argv, kUsage, [](CommandLine& line) {
    DetectionOptions options;
    options.Register(line);
    const auto [audio_in, segments_out] = line.Parse<2>();
    DetectSpeechInTable(audio_in, options, segments_out);
  });
}
