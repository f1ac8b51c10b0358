#include "arch/network_config.h"
#include "base/output.h"
#include "base/tool.h"

constexpr std::string_view kUsage = R"(
Write the config of a network, with every key and what it means, to edit or to give to nnet-init.

Usage: write-nnet-config [options] --arch=NAME <config-out>
 e.g.: write-nnet-config --arch=resnet34 --set=embedding-dim=128 nnet.config
)";

int main(int argc, char** argv) {
  using namespace timbre;
  return RunTool(argc, argv, kUsage, [](CommandLine& line) {
    std::string arch;
    std::string num_targets = "0";
    std::vector<std::string> changes;
    line.Add("arch", &arch, "One of " + Join(ArchitectureNames()));
    line.Add("num-targets", &num_targets, "Number of training speakers, before speed perturbation; optional");
    line.AddRepeated("set", &changes, "KEY=VALUE to change in the config; may be repeated");
    const auto [config_out] = line.Parse<1>();

    if (arch.empty()) throw UsageError("give --arch, one of {}", Join(ArchitectureNames()));
    NetworkConfig config(arch);
    config.Set({"num-targets", num_targets, {}});
    for (const std::string& change : changes) config.Set(ParseAssignment(change, "--set"));
    WriteWholeFile(config_out, config.Text());
  });
}
