#include "base/tool.h"
#include "diarize/pipeline/detection_job.h"

constexpr std::string_view kUsage = R"(
Write the speech in each recording as a segments file. It goes by energy and pitch, so music passes for speech.

Usage: detect-speech [options] <wav-rspecifier> <segments-out>
 e.g.: detect-speech scp:wav.scp speech.segments
)";

int main(int argc, char** argv) {
  using namespace timbre;
  return RunTool(argc, argv, kUsage, [](CommandLine& line) {
    SpeechOptions options;
    ChannelOptions channels;
    JobOptions job;
    options.Register(line);
    channels.Register(line);
    AddThreadsOption(line, &job.num_threads);
    job.Register(line);
    const auto [audio_in, segments_out] = line.Parse<2>();
    DetectSpeechInTable(audio_in, options, channels, job, segments_out);
  });
}
