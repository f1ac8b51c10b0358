#include "backend/scoring/trial_scoring.h"
#include "base/cpu.h"
#include "base/tool.h"

constexpr std::string_view kUsage = R"(
Score each trial by the cosine of its two embeddings, as an "enroll test score" line.
Trials are "a b", "a b target" or "1 a b".

Usage: score-cosine [options] <trials> <enroll-rspecifier> <test-rspecifier> <scores-out>
 e.g.: score-cosine --mean=mean.vec trials scp:xvector.scp scp:xvector.scp scores
       score-cosine --mean=mean.vec --cohort=ark:speakers.ark trials scp:xvector.scp scp:xvector.scp scores
)";

int main(int argc, char** argv) {
  using namespace timbre;
  return RunTool(argc, argv, kUsage, [](CommandLine& line) {
    ProjectionOptions projection;
    CohortOptions cohort;
    TrialScoringOptions options;
    projection.Register(line);
    cohort.Register(line);
    line.Add("cohort-spk2utt", &cohort.spk2utt, "Makes the cohort of its speakers' means");
    options.Register(line);
    line.AddTooFewOption();
    const auto [trials_in, enroll_in, test_in, scores_out] = line.Parse<4>();

    KeepFreedMemory(kUsualTableBytes);
    ScoringChain chain{{projection.Read(Length::kOne)}};
    cohort.AddTo(chain, options.num_threads);
    ScoreTrials(chain, options, trials_in, enroll_in, test_in, scores_out);
  });
}
