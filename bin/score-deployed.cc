#include "backend/scoring/trial_scoring.h"
#include "base/cpu.h"
#include "base/tool.h"
#include "convert/import/import.h"
#include "decide/stored_chain.h"

constexpr std::string_view kUsage = R"(
Score each trial with the scoring chain of a model from nnet-deploy, as verify-speaker would. The embeddings must be
that network's, with no length normalisation.

Usage: score-deployed [options] <model> <trials> <enroll-rspecifier> <test-rspecifier> <scores-out>
 e.g.: score-deployed --durations=data/test/utt2dur deploy.mdl trials scp:xvector.scp scp:xvector.scp scores
)";

int main(int argc, char** argv) {
  using namespace timbre;
  return RunTool(argc, argv, kUsage, [](CommandLine& line) {
    TrialScoringOptions options;
    line.Add("durations", &options.durations, "List of each key's seconds, if the chain goes by them");
    line.Add("allow-whole-audio", &options.allow_whole_audio,
             "Take embeddings that are not known to be of detected speech");
    AddThreadsOption(line, &options.num_threads);
    const auto [model, trials_in, enroll_in, test_in, scores_out] = line.Parse<5>();

    KeepFreedMemory(kUsualTableBytes);
    const std::optional<StoredChain> stored = StoredChain::Of(LoadNetwork(model));
    if (!stored) throw Error("{} has no scoring chain. nnet-deploy, or a recipe's stage 6, adds one", Quote(model));
    ScoreTrials(stored->chain, options, trials_in, enroll_in, test_in, scores_out);
  });
}
