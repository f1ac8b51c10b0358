#include "backend/scoring/classifier.h"
#include "base/tool.h"

constexpr std::string_view kUsage = R"(
Write the likeliest label of each embedding, as a "key label probability" line.

Usage: classify-vectors [options] <classifier> <vector-rspecifier> <labels-out>
 e.g.: classify-vectors --write-scores=scores classifier.json scp:xvector.scp -
)";

int main(int argc, char** argv) {
  using namespace timbre;
  return RunTool(argc, argv, kUsage, [](CommandLine& line) {
    std::string scores_out;
    JobOptions job;
    line.Add("write-scores", &scores_out, "File for each label's log-likelihood ratio, as compute-cavg takes them");
    job.Register(line);
    const auto [classifier_in, vectors_in, labels_out] = line.Parse<3>();
    ClassifyTable(Classifier::Read(classifier_in), vectors_in, labels_out, scores_out, job);
  });
}
