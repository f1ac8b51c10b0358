#include "support/sandbox.h"

namespace timbre {
namespace {

class Scoring : public Sandbox {
 protected:
  void SetUp() override {
    Put("v.ark", "a [ 3 4 ]\nb [ 4 3 ]\nc [ -2 0 ]\n");
    Put("trials", "a b target\na c nontarget\n");
  }
};

TEST_F(Scoring, GivesCosinesWithOrWithoutAMean) {
  EXPECT_THAT(Ok("score-cosine trials ark:- ark:- - <v.ark"), testing::MatchesRegex("a b 0.960000.\na c -0.600000.\n"));
  Put("others.ark", "x [ 2 0 ]\ny [ 4 6 ]\n");
  EXPECT_EQ(Ok("mean-vector ark:others.ark mean; echo 1 a b | score-cosine --mean=mean - ark:v.ark ark:v.ark -"),
            "a b 0.0000000\n");
}

TEST_F(Scoring, NamesWhatCannotBeScored) {
  const std::string score = "score-cosine trials ark:v.ark ark:test.ark scores";
  Put("test.ark", "b [ 1 1 ]\n");
  EXPECT_THAT(Fails(score), HasSubstr("no embedding for 1 of the trials' keys, first \"c\""));
  Put("test.ark", "b [ 1 1 ]\nc [ 1 2 3 ]\n");
  EXPECT_THAT(Fails(score), HasSubstr("\"c\" has dimension 3"));
  Put("test.ark", "b [ 1 1 ]\nc [ 0 0 ]\n");
  EXPECT_THAT(Fails(score), HasSubstr("\"c\": the embedding has length 0"));
  EXPECT_FALSE(Exists("scores"));
}

TEST_F(Scoring, JoinsScoresToTrialsByKey) {
  Put("scores", "a c 0.1\nb c 5\na b 0.9\n");
  EXPECT_THAT(Ok("compute-metrics trials scores"), HasSubstr("EER 0.000%"));
  EXPECT_THAT(Ok("compute-metrics --json trials scores"),
              testing::AllOf(HasSubstr("\"eer\":"), HasSubstr("\"min_dcf\":")));
  Put("scores", "a b 0.9\n");
  EXPECT_THAT(Fails("compute-metrics trials scores"), HasSubstr("no score for 1 of the 2 trials, first \"a c\""));
  Put("scores", "a b 0.9\na c nan\n");
  EXPECT_THAT(Fails("compute-metrics trials scores"), HasSubstr("scores:2"));
}

}  // namespace
}  // namespace timbre
