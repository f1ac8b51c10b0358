#include "backend/scoring/calibration_job.h"
#include "base/tool.h"

constexpr std::string_view kUsage = R"(
Turn the scores of one or more systems into natural log-likelihood ratios, as train-calibration learnt to.

Usage: apply-calibration [options] <calibration> <trials> <scores>... <scores-out>
 e.g.: apply-calibration --durations=data/test/utt2dur calibration.json trials cosine.scores plda.scores llr.scores
)";

int main(int argc, char** argv) {
  using namespace timbre;
  return RunTool(argc, argv, kUsage, [](CommandLine& line) {
    QualityLists qualities;
    qualities.Register(line);
    const std::vector<std::string> files = line.Parse(4, SIZE_MAX);
    CalibrateFiles(files[0], qualities, files[1], {files.begin() + 2, files.end() - 1}, files.back());
  });
}
