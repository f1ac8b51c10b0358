#include "backend/chain.h"

#include <algorithm>
#include <cmath>

#include "backend/cosine.h"
#include "base/log.h"

namespace timbre {

namespace {

std::vector<Qualities> MeansOf(const std::vector<Qualities>& qualities, const Groups& groups) {
  std::vector<Qualities> means(groups.Size());
  for (int64_t group = 0; group < groups.Size(); ++group) {
    const std::vector<int64_t>& members = groups.members[group];
    for (const int64_t row : members) {
      for (size_t i = 0; i < kNumQualities; ++i)
        means[group][i] += qualities[row][i] / static_cast<double>(members.size());
    }
  }
  return means;
}

}  // namespace

double Side::MeanLength() const {
  double sum = 0;
  for (const Qualities& own : qualities) sum += own[kMagnitude];
  return sum / static_cast<double>(qualities.size());
}

void ScoringChain::RequireUsualLength(double length) const {
  const auto is_one = [](double value) { return std::abs(value - 1) < 1e-5; };
  if (usual_length == 0 ||
      (is_one(length) == is_one(usual_length) && length < 4 * usual_length && usual_length < 4 * length))
    return;
  throw Error(
      "embeddings of length {:.3g} are not the model's, which have about {:.3g}. Extract them with this model, and "
      "with no --normalize-length",
      length, usual_length);
}

Side ScoringChain::Prepare(Matrix embeddings, std::span<const std::string> names, const Extras& extras,
                           int num_threads) const {
  Side side{.qualities = std::vector<Qualities>(embeddings.Rows())};
  for (int64_t row = 0; row < embeddings.Rows(); ++row) {
    side.qualities[row][kMagnitude] = std::sqrt(Dot(embeddings.Row(row), embeddings.Row(row)));
    if (!extras.seconds.empty()) side.qualities[row][kLogDuration] = LogDuration(extras.seconds[row]);
  }
  Matrix rows = scorer.projection.Apply(std::move(embeddings), names, num_threads);
  std::vector<double> counts = extras.counts;
  if (extras.speakers != nullptr) {
    rows = GroupMeans(rows, *extras.speakers);
    names = extras.speakers->names.Keys();
    side.qualities = MeansOf(side.qualities, *extras.speakers);
    for (const auto& members : extras.speakers->members) counts.push_back(static_cast<double>(members.size()));
  }
  side.points = scorer.Place(std::move(rows), names, counts, num_threads);
  if (cohort.Rows() == 0) return side;

  SameDimension dimension;
  dimension.Check("the cohort", cohort.Cols());
  dimension.Check(Quote(names[0]), side.points.rows.Cols());
  const std::vector<std::string> members(cohort.Rows(), "a member of the cohort");
  const Points others = scorer.Place(cohort, members, std::vector<double>(cohort.Rows(), 1), num_threads);
  if (others.mean_stretch > 1.5 * side.points.mean_stretch && FirstMention("cohort of means"))
    Warn("the cohort looks like speakers' means, which can spoil PLDA scores. Use single utterances");
  side.cohort_scores = ScoreAgainstCohort(side.points, others, cohort_top, num_threads);
  for (size_t i = 0; i < side.qualities.size(); ++i) side.qualities[i][kCohortMean] = side.cohort_scores[i].mean;
  return side;
}

double ScoringChain::Score(const Side& enrolled, int64_t enroll, const Side& tested, int64_t test) const {
  double score = ScorePair(enrolled.points, enroll, tested.points, test);
  if (!scorer.plda) score = std::clamp(score, -1.0, 1.0);
  if (cohort.Rows() > 0) score = NormalizeScore(score, enrolled.cohort_scores[enroll], tested.cohort_scores[test]);
  return calibration ? calibration->Apply({&score, 1}, enrolled.qualities[enroll], tested.qualities[test]) : score;
}

}  // namespace timbre
