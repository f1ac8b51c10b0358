#include "base/tool.h"
#include "feat/normalize.h"
#include "table/job.h"

constexpr std::string_view kUsage = R"(
Subtract from each frame the mean of a window around it, and perhaps divide by the window's deviation.

Usage: apply-cmvn-sliding [options] <feats-rspecifier> <feats-wspecifier>
 e.g.: apply-cmvn-sliding --center=true --cmn-window=300 scp:feats.scp ark:normalised.ark
)";

int main(int argc, char** argv) {
  using namespace timbre;
  return RunTool(argc, argv, kUsage, [](CommandLine& line) {
    SlidingCmvnOptions options;
    int max_warnings = 5;
    JobOptions job;
    options.Register(line);
    line.Add("max-warnings", &max_warnings, "Accepted for Kaldi's sake; no effect");
    AddThreadsOption(line, &job.num_threads);
    job.Register(line);
    const auto [feats_in, feats_out] = line.Parse<2>();
    MapTable<Matrix>(feats_in, feats_out, job, [&](const Matrix& feats) { return SlidingCmvn(feats, options); });
  });
}
