#include "arch/network_config.h"
#include "base/tool.h"
#include "graph/weights.h"

constexpr std::string_view kUsage = R"(
Make a model with fresh weights from a network config.

Usage: nnet-init [options] <config> <model-out>
 e.g.: nnet-init --seed=1 nnet.config init.mdl
)";

int main(int argc, char** argv) {
  using namespace timbre;
  return RunTool(argc, argv, kUsage, [](CommandLine& line) {
    int64_t seed = 0;
    std::string from;
    line.Add("seed", &seed, "Seed of the weights");
    line.Add("from", &from, "Model whose tensors replace fresh ones of the same name");
    const auto [config_in, model_out] = line.Parse<2>();

    const auto config = NetworkConfig::Read(config_in);
    Model model = WithContext(config_in, [&] { return config->BuildModel(seed); });
    if (!from.empty()) WithContext("--from", [&] { CopyWeights(Model::Read(from), model); });
    model.Write(model_out);
  });
}
