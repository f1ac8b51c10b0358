#include "base/tool.h"
#include "diarize/pipeline/diarization.h"

constexpr std::string_view kUsage = R"(
Group each recording's windows by speaker, and write the turns as RTTM.

Usage: cluster-windows [options] <windows-segments> <vector-rspecifier> <rttm-out>
 e.g.: cluster-windows --speech=speech.segments windows.segments ark:windows.ark found.rttm
)";

int main(int argc, char** argv) {
  using namespace timbre;
  return RunTool(argc, argv, kUsage, [](CommandLine& line) {
    WindowClusteringOptions options;
    options.Register(line);
    const auto [windows_in, vectors_in, rttm_out] = line.Parse<3>();
    ClusterWindows(options, windows_in, vectors_in, rttm_out);
  });
}
