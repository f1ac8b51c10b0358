#include "base/output.h"
#include "base/tool.h"
#include "extract/latency.h"

constexpr std::string_view kUsage = R"(
Time models side by side on one core. For each, print the milliseconds that its network takes for one utterance, the same
with the features, and its name.

Usage: nnet-time [options] <model>...
 e.g.: nnet-time --precision=fp32 final.mdl pruned.mdl
)";

int main(int argc, char** argv) {
  using namespace timbre;
  return RunTool(argc, argv, kUsage, [](CommandLine& line) {
    constexpr size_t kMostModels = 100;
    LatencyOptions options;
    options.Register(line);
    const std::vector<std::string> models = line.Parse(1, kMostModels);

    WriteWholeFile("-", DescribeLatency(models, options));
  });
}
