#include "search/strategy.h"

#include <numeric>
#include <set>

#include "base/csv.h"
#include "support/sandbox.h"

namespace timbre::search {
namespace {

Space SpaceOf(const std::string& value) { return Space({{"key", value, "space:1"}}, {"trial"}); }

std::vector<std::string> ValuesOf(const std::string& value) { return SpaceOf(value).Dimensions().at(0).values; }

TEST(Space, SpellsOutChoicesAndRanges) {
  EXPECT_THAT(ValuesOf("{ 1,1 | 2,2 }"), ElementsAre("1,1", "2,2"));
  EXPECT_THAT(ValuesOf("{-1..2}"), ElementsAre("-1", "0", "1", "2"));
  EXPECT_THAT(ValuesOf("{8..30 step 8}"), ElementsAre("8", "16", "24"));
  EXPECT_THAT(ValuesOf("{0.1..0.3 STEP 0.1}"), ElementsAre("0.1", "0.2", "0.3"));
  const std::vector<std::string> rates = ValuesOf("{1e-3..0.1 log}");
  EXPECT_THAT(std::vector({rates.at(0), rates.at(16), rates.at(32)}), ElementsAre("0.001", "0.01", "0.1"));
  const Space space = SpaceOf("a={1|2},b={3|4},c={Trial}");
  EXPECT_EQ(space.Dimensions().at(1).name, "key[2]");
  EXPECT_EQ(space.At({1, 0}, {{"trial", "7"}})[0].value, "a=2,b=3,c=7");
}

TEST(Space, RefusesWhatIsNoChoice) {
  for (const char* value : {"{16,32}", "{1|2", "1|2}", "{{1|2}}", "{1||2}", "{1|1}", "{3..1}", "{0..1 log}", "{1..}",
                            "{1..4 by 2}", "{1..1000000}", "{0..1 step 0}", "{work}"})
    EXPECT_THAT(ErrorOf([&] { SpaceOf(value); }), HasSubstr("space:1: ")) << value;
}

// A bowl with its bottom at 3 in each dimension. Less training adds noise, and one plane fails.
SearchProblem Bowl(const std::string& space, double* work = nullptr) {
  const auto run = [=](const std::vector<Trial*>& round) {
    for (Trial* trial : round) {
      TrialScore score{.eer = 1 + (1 - trial->share) * (trial->number % 3)};
      for (const int value : trial->point) score = {score.eer + (value - 3) * (value - 3), score.cost + value};
      trial->score = trial->point[0] == 5 ? std::nullopt : std::optional(score);
      if (work != nullptr) *work += trial->share;
    }
  };
  return {.dimensions = SpaceOf(space).Dimensions(), .run = run};
}

SpacePoint Best(const StrategyOptions& options, const SearchProblem& problem) {
  const std::vector<Trial> trials = RunStrategy(options, problem);
  std::set<SpacePoint> points;
  for (const Trial& trial : trials) EXPECT_TRUE(points.insert(trial.point).second);
  return Ranking(trials, options.max_eer).at(0)->point;
}

TEST(Strategy, EachFindsTheBottomOfABowl) {
  for (int seed = 0; seed < 5; ++seed) {
    EXPECT_THAT(Best({.num_trials = 49, .seed = seed}, Bowl("{0..6}{0..6}")), ElementsAre(3, 3));
    double work = 0;
    EXPECT_THAT(Best({Strategy::kHalving, 49, 8, 3, 0, seed}, Bowl("{0..6}{0..6}", &work)), ElementsAre(3, 3));
    EXPECT_NEAR(work, 49.0 / 27 + 17.0 / 9 + 6.0 / 3 + 2, 1e-9);
    // 400 of a million points.
    EXPECT_THAT(Best({Strategy::kEvolution, 400, 8, 3, 0, seed}, Bowl("{0..31}{0..31}{0..31}{0..31}")),
                ElementsAre(3, 3, 3, 3));
  }
}

TEST(Strategy, KeepsToABudgetOrTakesTheCheapestThatSuffices) {
  SearchProblem problem = Bowl("{0..6}{0..6}");
  EXPECT_THAT(Best({.num_trials = 49, .max_eer = 3}, problem), ElementsAre(2, 2));
  const std::vector<Trial> trials = RunStrategy({.num_trials = 49}, problem);
  std::vector<double> front;
  for (const Trial* trial : ParetoFront(trials)) front.push_back(trial->score->eer);
  EXPECT_THAT(front, ElementsAre(19, 14, 9, 6, 3, 2, 1));
  problem.budget_usage = [](const SpacePoint& point) { return (point[0] + point[1]) / 2.0; };
  EXPECT_EQ(RunStrategy({.num_trials = 49}, problem).size(), 6);
  EXPECT_THAT(Best({.strategy = Strategy::kEvolution}, problem), ElementsAre(1, 1));
}

TEST(Strategy, FindsABudgetThatChanceWouldMiss) {
  // 84 of a million points.
  SearchProblem problem = Bowl("{0..9}{0..9}{0..9}{0..9}{0..9}{0..9}");
  problem.budget_usage = [](const SpacePoint& point) { return std::accumulate(point.begin(), point.end(), 0) / 3.0; };
  EXPECT_EQ(RunStrategy({.num_trials = 8}, problem).size(), 8);
}

TEST(Csv, FieldsStayText) {
  EXPECT_EQ(CsvRow({"1,2", "=A1", "-3.5", "-x", "a\"b"}), "\"1,2\",'=A1,-3.5,'-x,\"a\"\"b\"\n");
}

}  // namespace
}  // namespace timbre::search
