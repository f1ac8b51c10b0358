#include "base/tool.h"
#include "diarize/clustering/windows.h"

constexpr std::string_view kUsage = R"(
Cut speech into overlapping windows, for nnet-extract-xvector --segments and cluster-windows.

Usage: make-windows [options] <segments-in> <segments-out>
 e.g.: make-windows speech.segments windows.segments
)";

int main(int argc, char** argv) {
  using namespace timbre;
  return RunTool(argc, argv, kUsage, [](CommandLine& line) {
    WindowOptions options;
    bool local_speakers = false;
    options.Register(line);
    line.Add("local-speakers", &local_speakers, "The speech is the RTTM of detect-speech --local-speakers");
    const auto [speech_in, windows_out] = line.Parse<2>();
    WriteWindows(speech_in, local_speakers, options, windows_out);
  });
}
