// Scores and estimates against their formulas.
#include <numeric>

#include "backend/scoring/chain.h"
#include "backend/scoring/plda_training.h"
#include "backend/scoring/transforms.h"
#include "backend/vectors/cosine.h"
#include "backend/vectors/products.h"
#include "base/random.h"
#include "support/samples.h"
#include "support/sandbox.h"
#include "support/speakers.h"

namespace timbre {
namespace {

using testing::DoubleNear;
using testing::Each;

std::vector<std::string> Names(int64_t count) { return std::vector<std::string>(count, "x"); }

double Covariance(const Matrix& rows, int64_t a, int64_t b) {
  const Vector mean = MeanOfRows(rows);
  double sum = 0;
  for (int64_t row = 0; row < rows.Rows(); ++row) sum += (rows(row, a) - mean[a]) * (rows(row, b) - mean[b]);
  return sum / rows.Rows();
}

class BackEnd : public Sandbox {
 protected:
  Matrix Draw(const Population& population) {
    population.Write("d");
    Embeddings table = Embeddings::Read("ark:d/x.ark");
    speakers = Groups::FromUtt2Spk(ReadList("d/utt2spk"), table.keys);
    return std::move(table.rows);
  }

  Groups speakers;
};

TEST(Products, AreDotProductsOnEveryInstructionSetWhateverRowsAreBeside) {
  const Matrix a = RandomMatrix(19, 23, 1);
  const Matrix b = RandomMatrix(45, 23, 2);
  for (const auto instructions : UsableInstructionSets()) {
    const PackedRows<float> packed(b.Values().data(), 45, 23, instructions);
    Matrix gram(23, 23);
    PackedRows<float>::OfColumns(b.Values().data(), 45, 23, instructions).AddOwnProducts(gram.Values().data());
    for (int64_t i = 0; i < 23; ++i) {
      for (int64_t j = 0; j <= i; ++j)
        EXPECT_NEAR(gram(i, j), Dot(b.Block(0, 45, i, 1).Values(), b.Block(0, 45, j, 1).Values()), 1e-5 * gram(i, i));
    }
    Matrix all(19, 45);
    packed.AddProducts(a.Values().data(), 19, all.Values().data());
    for (int64_t i = 0; i < 19; ++i) {
      Vector alone(45);
      packed.AddProducts(a.Row(i).data(), 1, alone.data());
      EXPECT_EQ(MaxDifference(alone, all.Row(i)), 0);
      for (int64_t j = 0; j < 45; ++j)
        EXPECT_NEAR(alone[j], Dot(a.Row(i), b.Row(j)),
                    1e-6 * std::sqrt(Dot(a.Row(i), a.Row(i)) * Dot(b.Row(j), b.Row(j))));
    }
  }
}

TEST(PldaScores, AreTheRatioOfTwoJointGaussians) {
  // Of n values that share a speaker of variance 4: the covariance is I + 4 11'.
  const auto log_density = [](const std::vector<double>& values) {
    const auto count = static_cast<double>(values.size());
    const double sum = std::reduce(values.begin(), values.end());
    const double squares = std::inner_product(values.begin(), values.end(), values.begin(), 0.0);
    return -0.5 * (squares - 4 * sum * sum / (1 + 4 * count) + std::log(1 + 4 * count));
  };
  const ScoringChain chain{{.plda = Plda{{1}, {1, 1, {0.5}}, {4}}, .plda_options = {.normalize_length = false}}};
  Groups groups;
  for (const auto& [name, row] : {std::pair("one", 0), {"three", 0}, {"three", 1}, {"three", 2}}) groups.Add(name, row);
  const PreparedEmbeddings enrolled = chain.Prepare({3, 1, {3, 5, 9}}, Names(3), {.speakers = &groups});
  const PreparedEmbeddings tested = chain.Prepare({1, 1, {4}}, Names(1), {});
  EXPECT_NEAR(chain.Score(enrolled, 0, tested, 0), log_density({1, 1.5}) - log_density({1}) - log_density({1.5}), 1e-6);
  EXPECT_NEAR(chain.Score(enrolled, 1, tested, 0),
              log_density({1, 2, 4, 1.5}) - log_density({1, 2, 4}) - log_density({1.5}), 1e-6);
}

TEST_F(BackEnd, CohortScoresAreThoseOfTheHighest) {
  const Matrix rows = Draw({.speakers = 500, .utterances = 3});
  for (const bool by_plda : {false, true}) {
    Scorer scorer{{.length = Length::kOne}};
    if (by_plda) scorer.plda = TrainPlda(rows, speakers, {}, 1);
    const ScoringVectors cohort = scorer.Project(scorer.projection.Apply(rows, Names(1500)), Names(1500), {}, 1);
    const ScoringVectors points = scorer.Project(scorer.projection.Apply(rows.RowRange(0, 60), Names(60)), Names(60),
                                                 std::vector<double>(60, 3), 1);
    for (const int top : {2, 100, 900, 1500}) {
      const std::vector<CohortScores> got = ScoreAgainstCohort(points, cohort, top, 2);
      for (const int64_t point : {0, 31, 59}) {
        std::vector<double> all;
        for (int64_t other = 0; other < 1500; ++other) all.push_back(ScorePair(points, point, cohort, other));
        std::ranges::sort(all, std::greater());
        const double mean = std::reduce(all.begin(), all.begin() + top) / top;
        EXPECT_NEAR(got[point].mean, mean, 1e-4);
        EXPECT_NEAR(got[point].deviation,
                    std::sqrt(std::inner_product(all.begin(), all.begin() + top, all.begin(), 0.0) / top - mean * mean),
                    1e-4);
      }
    }
  }
}

TEST_F(BackEnd, PldaFindsTheVarianceBetweenSpeakersAtAnyScale) {
  for (const double scale : {1e-4, 1.0, 1e3}) {
    const Matrix rows =
        Draw({.speakers = 2000, .utterances = 2, .more_utterances = 3, .dim = 3, .between = 2, .scale = scale});
    EXPECT_THAT(TrainPlda(rows, speakers, {}, 2).psi, Each(DoubleNear(4, 0.6))) << scale;
  }
}

TEST_F(BackEnd, WhiteningGivesTheIdentityAndCoralTheTargetsMoments) {
  const Matrix target = Draw({.between = 3, .skewed = false, .first_speaker = 100});
  const Matrix source = Draw({});
  const Matrix white = Projection{.matrix = TrainWhitening(source, 5, 1)}.Apply(source, Names(360));
  const Matrix aligned = Projection{.matrix = TrainCoral(source, target, 1)}.Apply(source, Names(360));
  EXPECT_LT(MaxDifference(MeanOfRows(white), Vector(5)), 1e-5);
  EXPECT_LT(MaxDifference(MeanOfRows(aligned), MeanOfRows(target)), 1e-5);
  for (int a = 0; a < 5; ++a) {
    for (int b = 0; b < 5; ++b) {
      EXPECT_NEAR(Covariance(white, a, b), a == b ? 1 : 0, 1e-4);
      EXPECT_NEAR(Covariance(aligned, a, b), Covariance(target, a, b), 1e-3);
    }
  }
}

TEST(PldaAdaptation, FollowsItsFormulasWhereAllIsDiagonal) {
  // The model has the variances 1 within, and 3 and 1 between. The domain has 16 and 0.5 in all: 4 and 1/4 times those.
  const Plda plda{{0, 0}, {2, 2, {1, 0, 0, 1}}, {3, 1}};
  const auto wide = static_cast<float>(std::sqrt(32));
  const Matrix domain(4, 2, {wide, 0, -wide, 0, 0, 1, 0, -1});
  const auto expect = [](const Plda& got, std::array<double, 2> within, std::array<double, 2> between) {
    for (int i = 0; i < 2; ++i) {
      EXPECT_NEAR(std::pow(got.transform(i, i), -2), within[i], 1e-5);
      EXPECT_NEAR(got.psi[i], between[i] / within[i], 1e-5);
    }
  };
  expect(AdaptPlda(plda, domain, {}, 1), {1 + 0.3 * 12, 1}, {3 + 0.7 * 12, 1});
  expect(AdaptPlda(plda, domain, {AdaptationMethod::kCoral}, 1), {4, 0.25}, {12, 0.25});
  expect(AdaptPlda(plda, domain, {AdaptationMethod::kCoralPlus}, 1), {1 + 0.8 * 3, 1}, {3 + 0.8 * 9, 1});
  expect(InterpolatePlda(plda, {{0, 0}, {2, 2, {0.5, 0, 0, 1}}, {5, 2}}, 0.25), {0.75 + 1, 1}, {2.25 + 5, 0.75 + 0.5});
}

TEST(Calibration, FindsTheRatioOfGaussianScoresAndFusesThem) {
  // With targets at m, non-targets at 0 and unit variance, the ratio is m s - m^2 / 2.
  Random random("scores");
  std::vector<std::vector<double>> scores(2);
  std::vector<CalibrationTrial> trials;
  for (int i = 0; i < 40'000; ++i) {
    trials.push_back({i % 4 == 0});
    for (const int mean : {1, 2}) scores[mean - 1].push_back(random.Gaussian() + (i % 4 == 0 ? mean : 0));
  }
  for (const double prior : {0.5, 0.05}) {
    const Calibration fused = TrainCalibration(scores, trials, {}, prior);
    EXPECT_THAT(fused.weights, ElementsAre(DoubleNear(1, 0.06), DoubleNear(2, 0.06)));
    EXPECT_NEAR(fused.bias, -2.5, 0.1);
  }
}

TEST(Calibration, TakesAQualityOutsideItsRangeForTheNearestInside) {
  const Calibration calibration{{2}, {{kMagnitude, 1, 3, 10, 100}}, 0.5};
  const double score = 4;
  EXPECT_EQ(calibration.Apply({&score, 1}, {0, 50, 0}, {0, 2, 0}), 2 * 4 + 10 * 2 + 100 * 3 + 0.5);
}

}  // namespace
}  // namespace timbre
