#include "backend/evaluation/cavg.h"
#include "base/output.h"
#include "base/tool.h"

constexpr std::string_view kUsage = R"(
Print the average detection cost of a closed set of labels, from "label utterance score" lines of log-likelihood ratios.

Usage: compute-cavg [options] <utt2label> <scores>
 e.g.: compute-cavg data/test/utt2lang scores
)";

int main(int argc, char** argv) {
  using namespace timbre;
  return RunTool(argc, argv, kUsage, [](CommandLine& line) {
    bool as_json = false;
    double p_target = 0.5;
    line.Add("json", &as_json, "Print one JSON object");
    line.Add("p-target", &p_target, "Prior of the claimed label", {1e-9, 1 - 1e-9});
    const auto [labels_in, scores_in] = line.Parse<2>();
    WriteWholeFile("-", DescribeCavg(labels_in, scores_in, p_target, as_json));
  });
}
