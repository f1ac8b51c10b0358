#include "backend/scoring/trial_scoring.h"
#include "base/cpu.h"
#include "base/tool.h"

constexpr std::string_view kUsage = R"(
Score each trial by a PLDA model's log-likelihood ratio, as an "enroll test score" line.
Transform the vectors, and any cohort, as the model's training vectors were. A cohort is of single utterances.

Usage: score-plda [options] <plda> <trials> <enroll-rspecifier> <test-rspecifier> <scores-out>
 e.g.: score-plda --spk2utt=data/enroll/spk2utt plda trials ark:enroll.ark ark:test.ark scores
)";

int main(int argc, char** argv) {
  using namespace timbre;
  return RunTool(argc, argv, kUsage, [](CommandLine& line) {
    ScoringChain chain;
    CohortOptions cohort;
    TrialScoringOptions options;
    chain.scorer.plda_options.Register(line);
    line.Add("num-utts", &options.num_utts, "Table that says of how many utterances each enrolled vector is the mean");
    cohort.Register(line);
    options.Register(line);
    line.AddTooFewOption();
    const auto [plda_in, trials_in, enroll_in, test_in, scores_out] = line.Parse<5>();

    KeepFreedMemory(kUsualTableBytes);
    chain.scorer.plda = Plda::Read(plda_in);
    cohort.AddTo(chain, options.num_threads);
    ScoreTrials(chain, options, trials_in, enroll_in, test_in, scores_out);
  });
}
