#include "base/tool.h"
#include "train/trainer.h"

constexpr std::string_view kUsage = R"(
Train a model on random chunks of a data directory's audio or stored features, and leave <exp-dir>/final.mdl.
Run again, it goes on from its checkpoint.

Usage: nnet-train [options] <model-in> <data-dir> <exp-dir>
 e.g.: nnet-train --num-epochs=20 --valid-data=data/valid init.mdl data/train exp/resnet34
)";

int main(int argc, char** argv) {
  using namespace timbre;
  return RunTool(argc, argv, kUsage, [](CommandLine& line) {
    TrainOptions options;
    options.Register(line);
    const auto [model_in, data_dir, exp_dir] = line.Parse<3>();
    options.Resolve(line);
    Train(options, model_in, data_dir, exp_dir);
  });
}
