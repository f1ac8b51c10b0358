#include "backend/cosine.h"

#include <Eigen/Core>
#include <cmath>

namespace timbre {

namespace {

Eigen::Map<const Eigen::VectorXf> View(std::span<const float> values) { return {values.data(), std::ssize(values)}; }

// Holds all vectors that pass through it to the dimension of the first.
class SameDimension {
 public:
  void Check(const std::string& name, const Vector& vector) {
    if (vector.empty()) throw Error("{} is an empty vector", name);
    if (first_name_.empty()) {
      first_name_ = name;
      dim_ = vector.size();
    }
    if (vector.size() != dim_)
      throw Error("{} has dimension {}, but {} has {}. Use one model for both", name, vector.size(), first_name_, dim_);
  }

 private:
  std::string first_name_;
  size_t dim_ = 0;
};

// The unit vector of each of `keys`, by its number.
std::vector<Vector> ReadWanted(const std::string& rspecifier, const KeyIndex& keys, const Vector& mean,
                               SameDimension& dimension) {
  std::vector<Vector> vectors(keys.Keys().size());
  TableReader<Vector> reader(rspecifier);
  while (const auto item = reader.Next()) {
    const int32_t number = keys.Find(item->key);
    if (number < 0) continue;
    WithContext(Format("{}: {}", item->where, Quote(item->key)), [&] {
      if (!vectors[number].empty()) throw Error("the key stands twice. Remove one of them");
      Vector embedding = item->load();
      dimension.Check(Quote(item->key), embedding);
      vectors[number] = CentreAndScale(std::move(embedding), mean);
    });
  }
  std::vector<std::string> first_missing;
  int64_t missing = 0;
  for (size_t i = 0; i < vectors.size(); ++i) {
    if (vectors[i].empty() && ++missing <= 5) first_missing.push_back(Quote(keys.Keys()[i]));
  }
  if (missing > 0) {
    throw Error("{} has no embedding for {} of the trials' keys, first {}. Extract them, or remove their trials",
                Quote(rspecifier), missing, Join(first_missing));
  }
  return vectors;
}

}  // namespace

double Dot(std::span<const float> a, std::span<const float> b) {
  return View(a).cast<double>().dot(View(b).cast<double>());
}

Vector CentreAndScale(Vector embedding, const Vector& mean) {
  for (size_t i = 0; i < mean.size(); ++i) embedding[i] -= mean[i];
  const double length = std::sqrt(Dot(embedding, embedding));
  if (length == 0 || !std::isfinite(length))
    throw Error("the embedding has length {}{}, so it has no direction to score", length,
                mean.empty() ? "" : " without the mean");
  for (float& value : embedding) value = static_cast<float>(value / length);
  return embedding;
}

std::vector<double> ScoreCosine(const TrialList& list, const std::string& enroll_rspecifier,
                                const std::string& test_rspecifier, const Vector& mean) {
  SameDimension dimension;
  if (!mean.empty()) dimension.Check("the mean", mean);

  // Both sides may name one table, even standard input, which is then read once.
  const bool one_table = enroll_rspecifier == test_rspecifier;
  KeyIndex enroll_keys = list.enroll_keys;
  KeyIndex separate_keys;
  std::vector<int32_t> test_numbers;
  for (const std::string& key : list.test_keys.Keys())
    test_numbers.push_back((one_table ? enroll_keys : separate_keys).Add(key));
  const std::vector<Vector> enroll = ReadWanted(enroll_rspecifier, enroll_keys, mean, dimension);
  const std::vector<Vector> separate =
      one_table ? std::vector<Vector>() : ReadWanted(test_rspecifier, separate_keys, mean, dimension);
  const std::vector<Vector>& test = one_table ? enroll : separate;

  std::vector<double> scores;
  scores.reserve(list.trials.size());
  for (const Trial& trial : list.trials)
    scores.push_back(std::clamp(Dot(enroll[trial.enroll], test[test_numbers[trial.test]]), -1.0, 1.0));
  return scores;
}

Vector MeanOfTable(const std::string& rspecifier, const JobOptions& options) {
  SameDimension dimension;
  Eigen::VectorXd sum;
  int64_t count = 0;
  ReadTable<Vector>(rspecifier, options, [&](const std::string& key, const Vector& vector) {
    dimension.Check(Quote(key), vector);
    if (count++ == 0) sum.setZero(std::ssize(vector));
    sum += View(vector).cast<double>();
  });
  sum /= static_cast<double>(count);
  return {sum.begin(), sum.end()};
}

}  // namespace timbre
