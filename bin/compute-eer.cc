#include "backend/evaluation/scores.h"
#include "base/log.h"
#include "base/output.h"
#include "base/tool.h"

constexpr std::string_view kUsage = R"(
Print the equal error rate in percent, as Kaldi's tool does, from lines of "score target" and "score nontarget".

Usage: compute-eer [options] <scores>
 e.g.: compute-eer labelled-scores
)";

int main(int argc, char** argv) {
  using namespace timbre;
  return RunTool(argc, argv, kUsage, [](CommandLine& line) {
    std::vector<LabelledScore> scores = ReadScoresWithLabels(line.Parse<1>()[0]);
    SortScores(scores);
    const auto [percent, threshold] = KaldiEer(scores);
    Log("the equal error rate is {:.6g}%, at threshold {:.6g}", percent, threshold);
    // Kaldi ends the figure with no line break.
    WriteWholeFile("-", Format("{:.4g}{}", percent, isatty(STDOUT_FILENO) != 0 ? "\n" : ""));
  });
}
