#include "backend/scoring/calibration.h"

#include <algorithm>
#include <cmath>

#include "backend/evaluation/metrics.h"
#include "backend/scoring/logistic.h"
#include "base/json.h"

namespace timbre {

constexpr int kCalibrationVersion = 1;
constexpr const char* kCalibrationVersionKey = "timbre_calibration_version";

const std::vector<std::string>& QualityNames() {
  static const std::vector<std::string> names = {"duration", "magnitude", "cohort-mean"};
  return names;
}

Quality ParseQuality(std::string_view name) {
  const auto found = std::ranges::find(QualityNames(), Lowercase(name));
  if (found == QualityNames().end()) throw Error("{} is no quality. They are {}", Quote(name), Join(QualityNames()));
  return static_cast<Quality>(found - QualityNames().begin());
}

double LogDuration(double seconds) {
  if (!(seconds > 0)) throw Error("a duration must be above 0 seconds, not {}", seconds);
  return std::log(seconds);
}

bool Calibration::Uses(Quality quality) const { return std::ranges::count(measures, quality, &Measure::quality) > 0; }

double Calibration::Apply(std::span<const double> scores, const Qualities& a, const Qualities& b) const {
  double sum = bias;
  for (size_t i = 0; i < weights.size(); ++i) sum += weights[i] * scores[i];
  for (const Measure& measure : measures) {
    const auto [lower, higher] = std::minmax(a[measure.quality], b[measure.quality]);
    sum += measure.weight_of_lower * std::clamp(lower, measure.lowest, measure.highest) +
           measure.weight_of_higher * std::clamp(higher, measure.lowest, measure.highest);
  }
  return sum;
}

std::string Calibration::ToJson() const {
  json::array qualities;
  for (const Measure& measure : measures) {
    qualities.emplace_back(json::object{{"name", QualityNames()[measure.quality]},
                                        {"lowest", measure.lowest},
                                        {"highest", measure.highest},
                                        {"weight_of_lower", measure.weight_of_lower},
                                        {"weight_of_higher", measure.weight_of_higher}});
  }
  return json::serialize(json::object{{kCalibrationVersionKey, kCalibrationVersion},
                                      {"weights", json::value_from(weights)},
                                      {"bias", bias},
                                      {"qualities", qualities}});
}

Calibration Calibration::FromJson(std::string_view text) {
  Calibration calibration;
  ReadVersionedJson(text, kCalibrationVersionKey, kCalibrationVersion, "a calibration", [&](const json::value& root) {
    calibration.weights = json::value_to<std::vector<double>>(root.at("weights"));
    calibration.bias = root.at("bias").to_number<double>();
    for (const json::value& entry : root.at("qualities").as_array()) {
      const auto number = [&](const char* name) { return entry.at(name).to_number<double>(); };
      if (number("lowest") > number("highest")) throw Error("it is damaged: a quality's range is reversed");
      calibration.measures.push_back({ParseQuality(entry.at("name").as_string()), number("lowest"), number("highest"),
                                      number("weight_of_lower"), number("weight_of_higher")});
    }
  });
  return calibration;
}

Calibration TrainCalibration(const std::vector<std::vector<double>>& scores,
                             const std::vector<CalibrationTrial>& trials, const std::vector<Quality>& qualities,
                             double p_target) {
  const int64_t targets = std::ranges::count(trials, true, &CalibrationTrial::is_target);
  RequireTargetsAndNontargets(targets, std::ssize(trials) - targets);
  Calibration calibration;
  for (const Quality quality : qualities) calibration.measures.push_back({quality, INFINITY, -INFINITY});
  BasicMatrix<double> features(std::ssize(trials), std::ssize(scores) + 2 * std::ssize(qualities));
  std::vector<bool> labels;
  for (int64_t row = 0; row < features.Rows(); ++row) {
    auto feature = features.Row(row).begin();
    for (const std::vector<double>& system : scores) *feature++ = system[row];
    for (Calibration::Measure& measure : calibration.measures) {
      const auto [lower, higher] = std::minmax((*trials[row].a)[measure.quality], (*trials[row].b)[measure.quality]);
      measure.lowest = std::min(measure.lowest, *feature++ = lower);
      measure.highest = std::max(measure.highest, *feature++ = higher);
    }
    labels.push_back(trials[row].is_target);
  }
  const std::vector<double> fitted = FitLikelihoodRatio(std::move(features), labels, p_target);
  auto weight = fitted.begin() + std::ssize(scores);
  calibration.weights.assign(fitted.begin(), weight);
  for (Calibration::Measure& measure : calibration.measures) {
    measure.weight_of_lower = *weight++;
    measure.weight_of_higher = *weight++;
  }
  calibration.bias = *weight;
  return calibration;
}

}  // namespace timbre
