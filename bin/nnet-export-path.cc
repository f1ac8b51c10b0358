#include "arch/network_config.h"
#include "base/output.h"
#include "base/tool.h"
#include "convert/import/import.h"
#include "search/path_export.h"

constexpr std::string_view kUsage = R"(
Choose one branch in each block of a trained supernet, and write the config of that plain network. With a fourth
argument, also write it as a model with the supernet's weights.

Usage: nnet-export-path [options] <supernet-config> <supernet-model> <config-out> [<model-out>]
 e.g.: nnet-export-path --valid-data=data/valid --max-operations=3e7 super.config exp/super/final.mdl nnet.config
)";

int main(int argc, char** argv) {
  using namespace timbre;
  using namespace timbre::search;
  return RunTool(argc, argv, kUsage, [](CommandLine& line) {
    PathOptions options;
    options.Register(line);
    const std::vector<std::string> arguments = line.Parse(3, 4);

    const PlainNetwork plain = ExportPath(arguments[0], LoadModel(arguments[1]), options);
    if (arguments.size() > 3) plain.model.Write(arguments[3]);
    WriteWholeFile(arguments[2], plain.config, NetworkConfigFile());
  });
}
