#include "base/tool.h"
#include "search/candidate.h"
#include "search/search.h"

constexpr std::string_view kUsage = R"(
Search a space of networks and training settings for the lowest validation EER within a budget. The space is a config
with choices, as in "net.channels = {16|32}". Leaves <exp-dir>/results.csv, pareto.html and chosen/. Run again, it goes on.

Usage: nnet-search [options] <space-config> <data-or-egs-dir> <exp-dir>
 e.g.: nnet-search --strategy=evolution --num-trials=24 --max-latency-ms=3 space.conf data/train exp/search
)";

int main(int argc, char** argv) {
  using namespace timbre;
  using namespace timbre::search;
  return RunTool(argc, argv, kUsage, [](CommandLine& line) {
    SearchOptions given;
    given.Register(line);
    const auto [space_in, data_dir, exp_dir] = line.Parse<3>();

    const std::vector<Assignment> space = ReadSpaceLines(space_in);
    Search(MergeSearchOptions(line, space), space, data_dir, exp_dir);
  });
}
