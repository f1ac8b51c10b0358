#include "base/tool.h"
#include "convert/import/import.h"
#include "decide/condition_table.h"

constexpr std::string_view kUsage = R"(
Measure a model from nnet-deploy on your own speakers: its false accepts and misses on all pairs of their utterances, as
they are, by telephone, as MP3, cut to 1 s, padded with noise, in a room and under noise.

Usage: evaluate-decisions [options] <model> <data-dir> [<table-out>]
 e.g.: evaluate-decisions deploy.mdl data/test
)";

int main(int argc, char** argv) {
  using namespace timbre;
  return RunTool(argc, argv, kUsage, [](CommandLine& line) {
    ConditionTableOptions options;
    options.Register(line);
    std::vector<std::string> arguments = line.Parse(2, 3);
    arguments.resize(3, "-");
    WriteWholeFile(arguments[2], MakeConditionTable(LoadNetwork(arguments[0]), options, arguments[1]),
                   {"a table of error rates", R"(\| Both recordings )"});
  });
}
