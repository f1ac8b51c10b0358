#include "backend/evaluation/evaluation.h"
#include "base/output.h"
#include "base/tool.h"

constexpr std::string_view kUsage = R"(
Print the equal error rate and the minimum detection cost of scores, joined to labelled trials by key.
Options add calibration's figures, a threshold with its error rates, intervals, and a breakdown.

Usage: compute-metrics [options] <trials> <scores>
 e.g.: compute-metrics --p-target=0.05 trials scores
       compute-metrics --false-accept-rate=0.01 --bootstrap=1000 --utt2spk=utt2spk --by=spk2gender trials scores
)";

int main(int argc, char** argv) {
  using namespace timbre;
  return RunTool(argc, argv, kUsage, [](CommandLine& line) {
    EvaluationOptions options;
    options.Register(line);
    const auto [trials_in, scores_in] = line.Parse<2>();
    WriteWholeFile("-", Evaluate(options, trials_in, scores_in));
  });
}
