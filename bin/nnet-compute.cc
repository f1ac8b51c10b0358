#include "base/tool.h"
#include "convert/import/import.h"
#include "extract/frame_job.h"

constexpr std::string_view kUsage = R"(
Write a network's output for each utterance of a table of audio, or of unnormalised features, as a matrix with a row
for each frame. nnet-info gives the frames' times.

Usage: nnet-compute [options] <model> <wav-or-feats-rspecifier> <matrix-wspecifier>
 e.g.: nnet-compute final.mdl scp:wav.scp ark:frames.ark
)";

int main(int argc, char** argv) {
  using namespace timbre;
  return RunTool(argc, argv, kUsage, [](CommandLine& line) {
    FrameJobOptions options;
    options.Register(line);
    const auto [model, speech_in, matrices_out] = line.Parse<3>();
    ComputeOutputTable(LoadNetwork(model), options, speech_in, matrices_out);
  });
}
