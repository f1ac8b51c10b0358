#include "base/tool.h"
#include "convert/import.h"
#include "decide/deployment.h"

constexpr std::string_view kUsage = R"(
Make a model that decides: the network without its classifier, and a scoring chain. The mean, any transform and the cohort
come from the first data directory. The calibration and the threshold come from the second, whose speakers must be new.

Usage: nnet-deploy [options] <model> <train-data-dir> <held-out-data-dir> <model-out>
 e.g.: nnet-deploy --false-accept-rate=0.01 final.mdl data/train data/dev deploy.mdl
)";

int main(int argc, char** argv) {
  using namespace timbre;
  return RunTool(argc, argv, kUsage, [](CommandLine& line) {
    DeploymentOptions options;
    options.Register(line);
    const auto [model_in, train, held_out, model_out] = line.Parse<4>();
    Deploy(LoadModel(model_in), options, train, held_out).Write(model_out);
  });
}
