#include "search/strategy.h"

#include <cmath>
#include <set>

#include "base/log.h"
#include "base/random.h"

namespace timbre::search {

namespace {

class StrategyRunner {
 public:
  StrategyRunner(const StrategyOptions& options, const SearchProblem& problem)
      : options_(options), problem_(problem), random_(options.seed, "search") {}

  std::vector<Trial> Run() {
    const bool evolves = options_.strategy == Strategy::kEvolution;
    const int first_round = evolves ? std::min(options_.population, options_.num_trials) : options_.num_trials;
    for (const SpacePoint& start : problem_.starts) {
      if (2 * std::ssize(trials_) < first_round) TryPoint(Fill(start));
    }
    Add(first_round, [&] { return Draw(); });
    if (options_.strategy == Strategy::kHalving) {
      RunHalving();
    } else {
      RunFrom(0);
    }
    if (evolves) Evolve();
    if (std::ssize(trials_) < options_.num_trials)
      Log("found only {} different points of the space within the budget", trials_.size());
    return trials_;
  }

 private:
  int Size(size_t dimension) const { return static_cast<int>(problem_.dimensions[dimension].values.size()); }

  SpacePoint Fill(SpacePoint point) {
    for (size_t i = 0; i < point.size(); ++i) {
      if (point[i] < 0) point[i] = static_cast<int>(random_.Below(Size(i)));
    }
    return point;
  }

  SpacePoint Draw() { return Fill(SpacePoint(problem_.dimensions.size(), -1)); }

  // Mutates one dimension, and with falling probability more. In a range, small moves are the likeliest.
  SpacePoint Mutate(SpacePoint point) {
    constexpr double kChanceOfAnother = 0.3;
    for (bool more = !point.empty(); more; more = random_.Uniform() < kChanceOfAnother) {
      const size_t i = random_.Below(std::ssize(point));
      if (problem_.dimensions[i].is_range) {
        const auto move = static_cast<int>(std::pow(1 + Size(i) / 2.0, random_.Uniform()));
        point[i] = std::clamp(point[i] + (random_.Below(2) == 0 ? move : -move), 0, Size(i) - 1);
      } else {
        point[i] = static_cast<int>(random_.Below(Size(i)));
      }
    }
    return point;
  }

  // Adds a trial if the point is new and within the budget. Returns its share of the budget, or 0 if it is not new.
  double TryPoint(const SpacePoint& point) {
    if (!seen_.insert(point).second) return 0;
    const double budget_usage = problem_.budget_usage(point);
    if (budget_usage <= 1) trials_.push_back({.number = static_cast<int>(trials_.size()) + 1, .point = point});
    return budget_usage;
  }

  // Random draws rarely fit a tight budget, so after some refusals every other try mutates the cheapest refused point.
  bool AddOne(const std::function<SpacePoint()>& propose) {
    constexpr int kMostTries = 20'000;
    constexpr size_t kMostRefusals = 1000;
    constexpr size_t kRefusalsBeforeDescent = 10;
    const size_t before = trials_.size();
    std::multimap<double, SpacePoint> refused;
    for (int i = 0; i < kMostTries && refused.size() < kMostRefusals && trials_.size() == before; ++i) {
      const bool descends = refused.size() >= kRefusalsBeforeDescent && i % 2 == 0;
      const SpacePoint point = descends ? Mutate(refused.begin()->second) : propose();
      if (const double budget_usage = TryPoint(point); budget_usage > 1) refused.emplace(budget_usage, point);
    }
    return trials_.size() > before;
  }

  // Adds trials until there are `total`, or no more are found.
  void Add(int64_t total, const std::function<SpacePoint()>& propose) {
    while (std::ssize(trials_) < total && AddOne(propose)) continue;
  }

  void RunFrom(size_t first) {
    std::vector<Trial*> round;
    for (size_t i = first; i < trials_.size(); ++i) round.push_back(&trials_[i]);
    if (!round.empty()) problem_.run(round);
  }

  std::vector<SpacePoint> Parents() const {
    std::vector<const Trial*> best = Ranking(trials_, options_.max_eer);
    best.resize(std::min<size_t>(best.size(), (options_.population + 3) / 4));
    std::vector<SpacePoint> parents;
    for (const Trial* trial : best) parents.push_back(trial->point);
    if (problem_.breeds_from_pareto_front) {
      for (const Trial* trial : ParetoFront(trials_)) parents.push_back(trial->point);
    }
    return parents;
  }

  void Evolve() {
    for (int64_t done = 0; done < std::ssize(trials_);) {
      done = std::ssize(trials_);
      const int64_t total = std::min<int64_t>(options_.num_trials, done + options_.population);
      const std::vector<SpacePoint> parents = Parents();
      if (!parents.empty()) Add(total, [&] { return Mutate(parents[random_.Below(std::ssize(parents))]); });
      Add(total, [&] { return Draw(); });
      RunFrom(done);
    }
  }

  // Successive halving (Jamieson and Talwalkar 2016).
  void RunHalving() {
    const int factor = options_.halving_factor;
    int last_rung = 0;
    for (size_t left = trials_.size() / factor; left > 0; left /= factor) ++last_rung;
    std::vector<Trial*> round;
    for (Trial& trial : trials_) round.push_back(&trial);
    for (int rung = 0; rung <= last_rung && !round.empty(); ++rung) {
      for (Trial* trial : round) {
        trial->rung = rung;
        trial->share = std::pow(factor, rung - last_rung);
      }
      problem_.run(round);
      const size_t promoted = (round.size() + factor - 1) / factor;
      round.clear();
      for (const Trial* trial : Ranking(trials_, options_.max_eer)) {
        if (trial->rung == rung && round.size() < promoted) round.push_back(&trials_[trial->number - 1]);
      }
    }
  }

  const StrategyOptions& options_;
  const SearchProblem& problem_;
  Random random_;
  std::set<SpacePoint> seen_;
  std::vector<Trial> trials_;
};

template <class Key>
std::vector<const Trial*> SortScored(const std::vector<Trial>& trials, Key key) {
  std::vector<const Trial*> scored;
  for (const Trial& trial : trials) {
    if (trial.score) scored.push_back(&trial);
  }
  std::ranges::stable_sort(scored, {}, key);
  return scored;
}

}  // namespace

void StrategyOptions::Register(Options& options) {
  options.AddChoice("strategy", &strategy, {"random", "evolution", "halving"}, "How trials are chosen");
  options.Add("num-trials", &num_trials, "Points of the space to try", {1, 100'000});
  options.Add("population", &population, "evolution: trials in a generation, bred from the best quarter as many", {1});
  options.Add("halving-factor", &halving_factor, "halving: one in this many goes on, to this many times the epochs",
              {2, 100});
  options.Add("max-eer", &max_eer, "If not 0, the best trial is the cheapest with at most this EER, in percent", {0});
  options.Add("seed", &seed, "Seed of the search, and of each trial's weights and training");
}

std::vector<Trial> RunStrategy(const StrategyOptions& options, const SearchProblem& problem) {
  return StrategyRunner(options, problem).Run();
}

std::vector<const Trial*> Ranking(const std::vector<Trial>& trials, double max_eer) {
  return SortScored(trials, [&](const Trial* trial) {
    const auto [eer, cost] = *trial->score;
    const bool suffices = max_eer > 0 && eer <= max_eer;
    return std::tuple(-trial->rung, !suffices, suffices ? cost : eer, suffices ? eer : cost);
  });
}

std::vector<const Trial*> ParetoFront(const std::vector<Trial>& trials) {
  std::vector<const Trial*> front;
  for (const Trial* trial :
       SortScored(trials, [](const Trial* some) { return std::pair(some->score->cost, some->score->eer); })) {
    if (front.empty() || trial->score->eer < front.back()->score->eer) front.push_back(trial);
  }
  return front;
}

}  // namespace timbre::search
