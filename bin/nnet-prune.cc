#include "base/output.h"
#include "base/tool.h"
#include "convert/import/import.h"
#include "search/prune_job.h"

constexpr std::string_view kUsage = R"(
Remove whole channels from a model: the least important, or those of a mask. The result is a smaller dense model with the
weights that survive. Train it further, as with nnet-train --teacher, before use.

Usage: nnet-prune [options] --keep=FRACTION <model> <model-out>
       nnet-prune --list <model>
 e.g.: nnet-prune --keep=0.5 final.mdl pruned.mdl
       nnet-prune --max-latency-ms=3 --multiple=16 final.mdl pruned.mdl
)";

int main(int argc, char** argv) {
  using namespace timbre;
  using namespace timbre::search;
  return RunTool(argc, argv, kUsage, [](CommandLine& line) {
    PruneJobOptions options;
    bool list = false;
    options.Register(line);
    line.Add("list", &list, "Print the groups of channels instead: the size of each, and the layers that share it");
    const std::vector<std::string> arguments = line.Parse(1, 2);
    line.RequireCount(arguments, list ? 1 : 2, list ? 1 : 2);

    if (list) return WriteWholeFile("-", DescribeGroups(ChannelMap::Of(LoadNetwork(arguments[0]).graph)));
    options.Check(line);
    Prune(LoadModel(arguments[0]), options).Write(arguments[1]);
  });
}
