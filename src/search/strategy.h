// Chooses a search's trials by random search, evolution or successive halving. The choices depend only on the seed and
// the scores, so a rerun with stored scores repeats them.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "search/space.h"

namespace timbre::search {

enum class Strategy { kRandom, kEvolution, kHalving };

struct StrategyOptions {
  Strategy strategy = Strategy::kRandom;
  int num_trials = 16;
  int population = 8;
  int halving_factor = 3;
  double max_eer = 0;
  int64_t seed = 0;

  void Register(Options& options);
};

struct TrialScore {
  double eer = 0;
  double cost = 0;
};

struct Trial {
  int number = 0;  // Counts from 1.
  SpacePoint point;
  int rung = 0;                     // How many times halving has promoted the trial.
  double share = 1;                 // The share of the full epochs to train for.
  std::optional<TrialScore> score;  // Unset if the trial failed.
};

// The space to search, and the callbacks that cost and train its points.
struct SearchProblem {
  std::vector<Dimension> dimensions;
  // Points to try first. A value of -1 is drawn at random.
  std::vector<SpacePoint> starts;
  // A point's cost as a share of the budget. A point above 1 is not tried.
  std::function<double(const SpacePoint&)> budget_usage = [](const SpacePoint&) { return 0; };
  // Sets the scores of a round of trials, which may run in parallel.
  std::function<void(const std::vector<Trial*>&)> run;
  // Whether evolution also breeds from the cheaper trials on the Pareto front.
  bool breeds_from_pareto_front = false;
};

// Ends early if it finds no more new points within the budget.
std::vector<Trial> RunStrategy(const StrategyOptions& options, const SearchProblem& problem);

// The trials that did not fail, best first: by rung, then by cost among those that reach `max_eer`, then by EER.
std::vector<const Trial*> Ranking(const std::vector<Trial>& trials, double max_eer = 0);

// The trials that no other equals or beats in both EER and cost, cheapest first.
std::vector<const Trial*> ParetoFront(const std::vector<Trial>& trials);

}  // namespace timbre::search
