#include "backend/scores.h"
#include "base/output.h"
#include "base/tool.h"

constexpr std::string_view kUsage = R"(
Print the equal error rate and the minimum detection cost of scores, joined to labelled trials by key.

Usage: compute-metrics [options] <trials> <scores>
 e.g.: compute-metrics --p-target=0.05 trials scores
)";

int main(int argc, char** argv) {
  using namespace timbre;
  return RunTool(argc, argv, kUsage, [](CommandLine& line) {
    bool as_json = false;
    DetectionCosts costs;
    line.Add("json", &as_json, "Print one JSON object; its eer is in percent");
    costs.Register(line);
    const auto [trials_in, scores_in] = line.Parse<2>();

    const Metrics metrics = ComputeMetrics(ReadLabelledScores(scores_in, TrialList::Read(trials_in)), costs);
    WriteWholeFile("-", as_json ? MetricsAsJson(metrics, costs) : MetricsAsText(metrics, costs));
  });
}
