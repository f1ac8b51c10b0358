#include "base/tool.h"
#include "convert/import/import.h"
#include "graph/kept_models.h"
#include "graph/weights.h"

constexpr std::string_view kUsage = R"(
Average the weights of models from one training run.

Usage: nnet-average [options] <model>... <model-out>
       nnet-average --last=N|--best=N <exp-dir> <model-out>
 e.g.: nnet-average exp/epoch-9.mdl exp/epoch-10.mdl exp/average.mdl
)";

int main(int argc, char** argv) {
  using namespace timbre;
  return RunTool(argc, argv, kUsage, [](CommandLine& line) {
    int64_t last = 0;
    int64_t best = 0;
    line.Add("last", &last, "Average this many of the newest models that an experiment keeps", {0});
    line.Add("best", &best, "Average this many of its best on validation", {0});
    std::vector<std::string> arguments = line.Parse(2, std::numeric_limits<size_t>::max());
    const std::string model_out = arguments.back();
    arguments.pop_back();

    if (last > 0 || best > 0) {
      if (arguments.size() > 1 || (last > 0 && best > 0)) throw UsageError("give --last or --best, and one experiment");
      arguments = KeptModels(arguments[0], best > 0 ? kBestModelsList : kLastModelsList, std::max(last, best));
    }
    AverageModels(arguments, LoadModel).Write(model_out);
  });
}
