#include "base/tool.h"
#include "graph/weights.h"

constexpr std::string_view kUsage = R"(
Average the weights of models from one training run.

Usage: nnet-average [options] <model>... <model-out>
 e.g.: nnet-average exp/epoch-9.mdl exp/epoch-10.mdl exp/average.mdl
)";

int main(int argc, char** argv) {
  using namespace timbre;
  return RunTool(argc, argv, kUsage, [](CommandLine& line) {
    const std::vector<std::string> arguments = line.Parse(2, std::numeric_limits<size_t>::max());
    AverageModels({arguments.begin(), arguments.end() - 1}).Write(arguments.back());
  });
}
