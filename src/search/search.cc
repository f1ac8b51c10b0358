#include "search/search.h"

#include "base/log.h"
#include "base/output.h"
#include "search/results.h"
#include "search/trial_runner.h"

namespace timbre::search {

namespace {

using Cost = SearchOptions::Cost;

class Searcher {
 public:
  Searcher(const SearchOptions& options, const std::vector<Assignment>& lines, const std::string& data_dir,
           const std::string& exp_dir)
      : options_(options),
        space_(lines, {"work-dir", "trial"}),
        trains_finals_(!KeysOfGroup(lines, "final").empty()),
        dir_(exp_dir),
        runner_(options, data_dir, exp_dir) {}

  void Run() {
    if (trains_finals_)
      Launcher::CheckTrainingFlags(CandidateAt(SpacePoint(space_.Dimensions().size()), 1).FinalFlags());
    const SearchProblem problem{
        .dimensions = space_.Dimensions(),
        .starts =
            options_.from.empty() ? std::vector<SpacePoint>() : ReadEarlierPoints(options_.from, space_.Dimensions()),
        .budget_usage = [&](const SpacePoint& point) { return runner_.BudgetShare(CandidateAt(point, 0)); },
        .run = [&](const std::vector<Trial*>& round) { RunRound(round); },
        .breeds_from_pareto_front = !options_.budget.IsSet() && options_.strategy.max_eer == 0};
    if (RunStrategy(options_.strategy, problem).empty())
      throw Error("no network of the space was found within the budget. Raise the budget, or add smaller networks");
    WriteResults();
    std::vector<const Trial*> best = Ranking(trials_, options_.strategy.max_eer);
    if (best.empty()) throw Error("every trial failed. {} says why", (dir_ / "trial-1/metrics.json").string());
    if (options_.strategy.max_eer > 0 && best[0]->score->eer > options_.strategy.max_eer)
      Warn("no trial reached --max-eer, so the one with the lowest EER is chosen");
    best.resize(std::min<size_t>(best.size(), options_.num_finals));
    LinkChosen(trains_finals_ ? TrainFinals(best) : rows_[best[0]->number - 1]);
  }

 private:
  Candidate CandidateAt(const SpacePoint& point, int number) const {
    return Candidate(space_.At(point, {{"work-dir", fs::weakly_canonical(fs::absolute(options_.work_dir))},
                                       {"trial", std::to_string(number)}}));
  }

  std::optional<TrialScore> ScoreOf(const TrialRecord& record) const {
    const std::optional<double>& eer = record.rungs.back().eer;
    if (!eer) return std::nullopt;
    const Costs& costs = record.costs;
    if (options_.cost == Cost::kLatency) return TrialScore{*eer, costs.latency_ms.value_or(0)};
    return TrialScore{*eer, 1e-6 * (options_.cost == Cost::kParameters ? costs.parameters : costs.operations)};
  }

  void RunRound(const std::vector<Trial*>& round) {
    std::vector<TrialJob> jobs;
    for (const Trial* trial : round)
      jobs.push_back({TrialName(*trial), CandidateAt(trial->point, trial->number), trial->rung, trial->share});
    const std::vector<TrialRecord> records = runner_.Run(jobs, /*remember_failures=*/true);
    for (size_t i = 0; i < round.size(); ++i) {
      Trial& trial = *round[i];
      trial.score = ScoreOf(records[i]);
      trials_.resize(std::max<size_t>(trials_.size(), trial.number));
      rows_.resize(trials_.size());
      trials_[trial.number - 1] = trial;
      rows_[trial.number - 1] = {jobs[i].name, trial.point, records[i]};
    }
    // While a rerun only replays stored trials, the tables of the last run are more complete.
    if (runner_.HasTrained()) WriteResults();
  }

  void WriteResults() {
    for (int rank = 0; const Trial* trial : Ranking(trials_, options_.strategy.max_eer))
      rows_[trial->number - 1].rank = ++rank;
    std::vector<ResultRow> front;
    for (const Trial* trial : ParetoFront(trials_)) front.push_back(rows_[trial->number - 1]);
    constexpr std::array kLabels = {"", "million parameters", "million multiply-adds a second", "latency (ms)"};
    WriteWholeFile(dir_ / "results.csv", ResultsTable(space_.Dimensions(), rows_));
    WriteWholeFile(dir_ / "pareto.csv", ResultsTable(space_.Dimensions(), front));
    WriteWholeFile(dir_ / "pareto.html", ParetoPage(trials_, kLabels[static_cast<size_t>(options_.cost)]));
  }

  // Trains the chosen trials again with the final. keys, and returns the best result.
  ResultRow TrainFinals(const std::vector<const Trial*>& chosen) {
    std::vector<TrialJob> jobs;
    for (const Trial* trial : chosen)
      jobs.push_back({Format("final-{}", trial->number), CandidateAt(trial->point, trial->number).WithFinalKeys()});
    std::vector<Trial> finals;
    for (const TrialRecord& record : runner_.Run(jobs, /*remember_failures=*/false)) {
      const size_t i = finals.size();
      rows_.push_back({jobs[i].name, chosen[i]->point, record});
      finals.push_back({.number = static_cast<int>(rows_.size()), .score = ScoreOf(record)});
    }
    WriteResults();
    const std::vector<const Trial*> ranking = Ranking(finals, options_.strategy.max_eer);
    if (ranking.empty()) throw Error("training in full failed: {}", rows_.back().record.rungs.back().error);
    return rows_[ranking[0]->number - 1];
  }

  void LinkChosen(const ResultRow& row) const {
    fs::remove(dir_ / ".chosen");
    fs::create_directory_symlink(row.name, dir_ / ".chosen");
    fs::rename(dir_ / ".chosen", dir_ / "chosen");
    Log("chose {}: validation EER {:.2f}%, {}. Its model is {}", row.name, *row.record.rungs.back().eer,
        row.record.costs.Describe(), (dir_ / "chosen/best.mdl").string());
  }

  const SearchOptions& options_;
  Space space_;
  bool trains_finals_;
  fs::path dir_;
  TrialRunner runner_;
  std::vector<Trial> trials_;
  std::vector<ResultRow> rows_;  // The trials' rows, followed by those of the final trainings.
};

}  // namespace

void SearchOptions::Register(Options& options) {
  strategy.Register(options);
  budget.Register(options);
  options.AddChoice("cost", &cost, {"auto", "parameters", "operations", "latency"},
                    "What the EER is set against; auto takes one that has a limit, or else operations");
  options.Add("valid-data", &valid_data, "Data directory of speakers that training lacks");
  options.Add("valid-speakers", &valid_speakers, "Without that, speakers to hold out; 0 for a fifth, up to 100", {0});
  options.Add("from", &from, "Directory of an earlier search, whose best points make up to half of the first trials");
  options.Add("num-finals", &num_finals, "How many of the best trials to train again, if the space has final. keys",
              {1});
  options.Add("cmd", &launcher, "Launcher of the trials, as in \"run_slurm.sh --mem 4G\"");
  options.Add("num-threads", &num_threads, "Threads of each trial; run_local.sh runs as many trials as the cores hold",
              {1, 1024});
  options.Add("work-dir", &work_dir, "What {work-dir} stands for in the space");
}

SearchOptions MergeSearchOptions(const Options& given, const std::vector<Assignment>& space_lines) {
  SearchOptions result;
  Options options;
  result.Register(options);
  for (const Assignment& key : KeysOfGroup(space_lines, "search")) options.Set(key);
  const auto typed = given.Values();
  for (const Options::Option& option : options.All()) {
    if (given.WasSet(option.name)) options.Set({option.name, typed.at(option.name)});
  }
  if (result.cost == Cost::kAuto) {
    result.cost = result.budget.max_parameters > 0 ? Cost::kParameters : Cost::kOperations;
    if (result.budget.max_latency_ms > 0) result.cost = Cost::kLatency;
  }
  if (Trim(result.launcher).empty()) result.launcher = SearchOptions().launcher;
  if (result.strategy.strategy == Strategy::kHalving &&
      std::ranges::count(space_lines, "train.num-epochs", &Assignment::name) == 0)
    throw UsageError("--strategy=halving needs train.num-epochs in the space: the epochs of its last rung");
  return result;
}

void Search(const SearchOptions& options, const std::vector<Assignment>& space_lines, const std::string& data_dir,
            const std::string& exp_dir) {
  Searcher(options, space_lines, data_dir, exp_dir).Run();
}

}  // namespace timbre::search
