#include "decide/condition_table.h"

#include <algorithm>

#include "base/log.h"
#include "base/tool.h"
#include "decide/speaker_sample.h"

namespace timbre {

namespace {

constexpr std::array kTableConditions = {Condition::kMuLaw,  Condition::kGsm,  Condition::kMp3,  Condition::kOneSecond,
                                         Condition::kPadded, Condition::kRoom, Condition::kNoise};

std::string Percent(int64_t count, int64_t total) {
  return total == 0 ? "-" : Format("{:.2f}%", 100 * static_cast<double>(count) / static_cast<double>(total));
}

std::string TableRow(std::string_view name, const ScoringChain& chain, const TrialPairs& pairs,
                     const std::vector<ScoredTrial>& trials) {
  const int64_t targets = std::ranges::count(pairs, true, &TrialPair::is_target);
  int64_t decided = 0;
  int64_t true_accepts = 0;
  int64_t false_accepts = 0;
  for (const ScoredTrial& trial : trials) {
    if (!chain.margins.at(trial.band)) continue;
    ++decided;
    if (trial.score >= chain.threshold) ++(trial.is_target ? true_accepts : false_accepts);
  }
  return Format("| {:<23} | {:>13} | {:>7} | {:>11} |\n", name, Percent(false_accepts, std::ssize(pairs) - targets),
                Percent(targets - true_accepts, targets), Percent(std::ssize(pairs) - decided, std::ssize(pairs)));
}

}  // namespace

void ConditionTableOptions::Register(Options& options) {
  options.Add("utterances", &utterances, "Most utterances to take", {2, 10'000});
  verifier.Register(options);
  AddThreadsOption(options, &job.num_threads);
  job.Register(options);
}

std::string MakeConditionTable(const Model& model, const ConditionTableOptions& options, const std::string& data_dir) {
  const Verifier verifier(model, options.verifier, options.job.num_threads);
  if (!verifier.HasChain()) throw Error("the model has no threshold. nnet-deploy, or a recipe's stage 6, adds one");
  const ScoringChain& chain = verifier.Chain();
  const DataDir data = DataDir::Read(data_dir, InputKind::kAuto);
  const SpeakerSample sample =
      SpeakerSample::Embed(verifier, data, {options.utterances, kTableConditions, options.utterances}, options.job);
  const TrialPairs pairs = sample.AllPairs();
  const int64_t targets = std::ranges::count(pairs, true, &TrialPair::is_target);
  Log("{} target and {} non-target trials in each condition", targets, std::ssize(pairs) - targets);
  if (constexpr int64_t kFewSpeakers = 15; sample.AsIs().speakers.Size() < kFewSpeakers) {
    Warn(
        "these are of only {} speakers, so one pair of like voices can move a rate by many points. Measuring 1% takes "
        "{}: give more, or raise --utterances",
        sample.AsIs().speakers.Size(), kFewSpeakers);
  }

  const SampleScorer scorer(chain, sample, options.job.num_threads);
  const auto row = [&](std::string_view name, Condition first, Condition second) {
    return TableRow(name, chain, pairs, scorer.Score(pairs, first, second));
  };
  std::string table =
      "| Both recordings         | False accepts |  Misses | No decision |\n"
      "|-------------------------|--------------:|--------:|------------:|\n";
  table += row(NameOf(Condition::kAsIs), Condition::kAsIs, Condition::kAsIs);
  for (const Condition condition : kTableConditions) table += row(NameOf(condition), condition, condition);
  return table + row("as it is against mu-law", Condition::kAsIs, Condition::kMuLaw);
}

}  // namespace timbre
