#include "backend/scoring/calibration_job.h"
#include "base/tool.h"

constexpr std::string_view kUsage = R"(
Learn to turn scores into log-likelihood ratios. Several score files of the same trials are fused.
Use speakers that neither the network nor the back end was trained on.

Usage: train-calibration [options] <trials> <scores>... <calibration-out>
 e.g.: train-calibration --durations=data/dev/utt2dur dev.trials cosine.scores plda.scores calibration.json
)";

int main(int argc, char** argv) {
  using namespace timbre;
  return RunTool(argc, argv, kUsage, [](CommandLine& line) {
    QualityLists qualities;
    double p_target = 0.5;
    qualities.Register(line);
    line.Add("p-target", &p_target, "The prior around which the ratios are to be most exact", {1e-6, 1 - 1e-6});
    const std::vector<std::string> files = line.Parse(3, SIZE_MAX);
    TrainCalibrationOnFiles(qualities, p_target, files[0], {files.begin() + 1, files.end() - 1}, files.back());
  });
}
