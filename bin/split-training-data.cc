#include "base/tool.h"
#include "corpus/training_split.h"

constexpr std::string_view kUsage = R"(
Part a data directory into <out-dir>/train, and what is held out from training: valid for validation, held-out with
the validation speakers and their trials, and calibration for a threshold. Choices are spread evenly over the lists.

Usage: split-training-data [options] <data-dir> <out-dir>
 e.g.: split-training-data --valid-utterances=2000 --calibration-speakers=auto data/train data/egs
)";

int main(int argc, char** argv) {
  using namespace timbre;
  return RunTool(argc, argv, kUsage, [](CommandLine& line) {
    TrainingSplitOptions options;
    options.Register(line);
    const auto [from, to] = line.Parse<2>();

    WriteTrainingSplit(options, from, to);
  });
}
