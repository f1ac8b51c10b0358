#include "base/tool.h"
#include "feat/vad_job.h"

constexpr std::string_view kUsage = R"(
Keep the frames that compute-vad marked as voiced.

Usage: select-voiced-frames [options] <feats-rspecifier> <vad-rspecifier> <feats-wspecifier>
 e.g.: select-voiced-frames scp:feats.scp scp:vad.scp ark:voiced.ark
)";

int main(int argc, char** argv) {
  using namespace timbre;
  return RunTool(argc, argv, kUsage, [](CommandLine& line) {
    JobOptions job;
    job.Register(line);
    const auto [feats_in, vad_in, feats_out] = line.Parse<3>();
    SelectVoicedFramesInTable(job, feats_in, vad_in, feats_out);
  });
}
