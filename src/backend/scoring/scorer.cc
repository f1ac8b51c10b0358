#include "backend/scoring/scorer.h"

#include <cmath>
#include <map>
#include <numeric>

#include "backend/vectors/products.h"
#include "table/dot.h"

namespace timbre {

namespace {

// For an enrolment vector e that is the mean of `count` utterances, and a test vector t, PLDA's log-likelihood ratio is
// constant + sum(cross e t + enroll e^2 + test t^2).
struct LlrTerms {
  std::vector<double> cross;
  std::vector<double> enroll;
  std::vector<double> test;
  std::vector<double> precision;  // The inverse variances of e.
  double constant = 0;

  LlrTerms(const std::vector<double>& psi, double count) {
    for (const double between : psi) {
      const double shrinkage = count * between / (count * between + 1);
      const double variance = 1 + between / (count * between + 1);
      cross.push_back(shrinkage / variance);
      enroll.push_back(-0.5 * shrinkage * shrinkage / variance);
      test.push_back(0.5 / (1 + between) - 0.5 / variance);
      precision.push_back(1 / (between + 1 / count));
      constant += 0.5 * std::log((1 + between) / variance);
    }
  }
};

double WeightedSquares(std::span<const float> row, const std::vector<double>& weights) {
  double sum = 0;
  for (size_t i = 0; i < row.size(); ++i) sum += weights[i] * row[i] * row[i];
  return sum;
}

// Returns the factor that scales `row` to the length that the model expects, as Kaldi does.
double LengthFactor(std::span<const float> row, const LlrTerms& terms, const PldaScoringOptions& options) {
  if (!options.normalize_length) return 1;
  const double squares = options.simple_length_normalization ? Dot(row, row) : WeightedSquares(row, terms.precision);
  return std::sqrt(static_cast<double>(row.size()) / squares);
}

}  // namespace

double ScorePair(const ScoringVectors& enrolled, int64_t enroll, const ScoringVectors& tested, int64_t test) {
  const std::span<const float> other = tested.rows.Row(test);
  double score = Dot(enrolled.rows.Row(enroll), other) + (enrolled.offsets[enroll] + tested.offsets[test]);
  for (int64_t i = 0; i < enrolled.square_weights.Cols(); ++i)
    score += double{enrolled.square_weights(enroll, i)} * other[i] * other[i];
  return score;
}

void PldaScoringOptions::Register(Options& options) {
  options.Add("normalize-length", &normalize_length, "Scale each vector to the length that the model expects");
  options.Add("simple-length-normalization", &simple_length_normalization,
              "Take that length to be the root of the dimension");
}

ScoringVectors Scorer::Project(Matrix rows, std::span<const std::string> names, const std::vector<double>& counts,
                               int num_threads) const {
  ScoringVectors points{.offsets = std::vector<double>(rows.Rows())};
  if (!plda) {
    points.rows = counts.empty() ? std::move(rows) : Projection{.length = Length::kOne}.Apply(std::move(rows), names);
    return points;
  }
  plda->Diagonalize(rows, num_threads);
  std::map<double, LlrTerms> by_count;
  const LlrTerms& single = by_count.try_emplace(1, plda->psi, 1).first->second;
  for (const double count : counts) by_count.try_emplace(count, plda->psi, count);
  if (by_count.size() > 1) points.square_weights = Matrix(rows.Rows(), rows.Cols());
  // Each side takes the square root of a single utterance's cross term, so a point can be on either side of a trial.
  std::vector<double> inverse_roots;
  for (const double cross : single.cross) inverse_roots.push_back(cross > 1e-30 ? 1 / std::sqrt(cross) : 0);

  std::vector<double> factors(rows.Rows());
  ForEachBlock(rows.Rows(), 1024, num_threads, [&](int64_t first, int64_t count) {
    for (int64_t row = first; row < first + count; ++row) {
      const LlrTerms& terms = counts.empty() ? single : by_count.at(counts[row]);
      const std::span<float> values = rows.Row(row);
      const double factor = factors[row] = LengthFactor(values, terms, plda_options);
      points.offsets[row] =
          factor * factor * WeightedSquares(values, terms.enroll) + terms.constant - single.constant / 2;
      if (!std::isfinite(points.offsets[row]))
        throw InsufficientDataError("{} lies at the PLDA model's mean, or far off its scale, so it cannot be scored",
                                    Quote(names[row]));
      for (size_t i = 0; i < values.size(); ++i)
        values[i] = static_cast<float>(factor * values[i] * terms.cross[i] * inverse_roots[i]);
      for (int64_t i = 0; i < points.square_weights.Cols(); ++i)
        points.square_weights(row, i) =
            static_cast<float>((terms.test[i] - single.test[i]) * std::pow(inverse_roots[i], 2));
    }
  });
  points.mean_length_factor = std::reduce(factors.begin(), factors.end()) / static_cast<double>(factors.size());
  points.rows = std::move(rows);
  return points;
}

}  // namespace timbre
