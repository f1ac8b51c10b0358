#include "base/output.h"
#include "base/tool.h"
#include "report/page.h"
#include "report/score_report.h"

constexpr std::string_view kUsage = R"(
Write an HTML page of results: error rates, DET curves and histograms of each score file, the worst errors
of the last, and if asked for, training curves and a map of embeddings.

Usage: write-report [options] <trials> <scores>... <html-out>
 e.g.: write-report --train-log=exp/log/train.csv trials cosine.scores plda.scores report.html
)";

int main(int argc, char** argv) {
  using namespace timbre;
  return RunTool(argc, argv, kUsage, [](CommandLine& line) {
    ReportOptions options;
    options.Register(line);
    const std::vector<std::string> files = line.Parse(3, SIZE_MAX);
    WriteWholeFile(files.back(), MakeScoreReport(options, files[0], {files.begin() + 1, files.end() - 1}, files.back()),
                   PageFile());
  });
}
