// How a search chooses its trials. Its course follows from the seed and the scores alone, so one that is run again
// with remembered scores retraces its steps.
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
  int number = 0;  // From 1.
  SpacePoint point;
  int rung = 0;                     // How often halving has promoted it.
  double share = 1;                 // Of its epochs.
  std::optional<TrialScore> score;  // None if it failed.
};

struct Arena {
  std::vector<Dimension> dimensions;
  // To try first. A value of -1 is drawn.
  std::vector<SpacePoint> starts;
  // A point's cost as a share of the budget. Above 1, it makes no trial.
  std::function<double(const SpacePoint&)> load = [](const SpacePoint&) { return 0; };
  // Sets the scores of a round of trials, which may run side by side.
  std::function<void(const std::vector<Trial*>&)> run;
  // Whether evolution also breeds from the cheaper trials on the Pareto front.
  bool wants_front = false;
};

// Ends early if it finds no more new points within the budget.
std::vector<Trial> RunStrategy(const StrategyOptions& options, const Arena& arena);

// Those that did not fail, the best first: by rung, then by cost among those that reach `max_eer`, then by EER.
std::vector<const Trial*> Ranking(const std::vector<Trial>& trials, double max_eer = 0);

// Those that no other equals or beats in both EER and cost, the cheapest first.
std::vector<const Trial*> ParetoFront(const std::vector<Trial>& trials);

}  // namespace timbre::search
