#include "backend/cosine.h"
#include "backend/scores.h"
#include "base/tool.h"

constexpr std::string_view kUsage = R"(
Score each trial by the cosine of its two embeddings, as an "enroll test score" line.
Trials are "a b", "a b target" or "1 a b".

Usage: score-cosine [options] <trials> <enroll-rspecifier> <test-rspecifier> <scores-out>
 e.g.: score-cosine --mean=mean.vec trials scp:xvector.scp scp:xvector.scp scores
)";

int main(int argc, char** argv) {
  using namespace timbre;
  return RunTool(argc, argv, kUsage, [](CommandLine& line) {
    std::string mean_in;
    line.Add("mean", &mean_in, "Vector to subtract from every embedding first");
    const auto [trials_in, enroll_in, test_in, scores_out] = line.Parse<4>();

    const Vector mean = mean_in.empty() ? Vector() : WithContext("--mean", [&] { return ReadObject<Vector>(mean_in); });
    const TrialList trials = TrialList::Read(trials_in);
    WriteScores(scores_out, trials, ScoreCosine(trials, enroll_in, test_in, mean));
  });
}
