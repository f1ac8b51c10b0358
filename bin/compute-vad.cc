#include "base/tool.h"
#include "feat/vad_job.h"

constexpr std::string_view kUsage = R"(
Mark each frame as voiced (1) or not (0), by the log energy in the features' first column.

Usage: compute-vad [options] <feats-rspecifier> <vad-wspecifier>
 e.g.: compute-features --type=mfcc scp:wav.scp ark:- | compute-vad ark:- ark:vad.ark
)";

int main(int argc, char** argv) {
  using namespace timbre;
  return RunTool(argc, argv, kUsage, [](CommandLine& line) {
    VadOptions vad;
    bool omit_unvoiced = false;
    std::string counts_out;
    JobOptions job;
    vad.Register(line);
    line.Add("omit-unvoiced-utts", &omit_unvoiced, "Leave out utterances with no voiced frame");
    line.Add("write-utt2voiced", &counts_out, "Wspecifier for the number of voiced frames");
    job.Register(line);
    const auto [feats_in, vad_out] = line.Parse<2>();
    DetectVoiceInTable(vad, omit_unvoiced, job, feats_in, vad_out, counts_out);
  });
}
