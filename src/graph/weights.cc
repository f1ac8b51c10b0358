#include "graph/weights.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "base/log.h"
#include "base/random.h"

namespace timbre {

namespace {

void FillUniform(std::span<float> values, float centre, float spread, Random random) {
  for (float& value : values) value = centre + spread * static_cast<float>(random.Uniform(-1, 1));
}

Tensor FreshClassifier(const Model& model, const std::vector<std::string>& labels, uint64_t seed) {
  const int64_t dim = model.graph.PositionDim(model.graph.TrainingPosition());
  Tensor rows{{std::ssize(labels), dim}, Vector(labels.size() * dim)};
  for (size_t row = 0; row < labels.size(); ++row) {
    FillUniform(std::span(rows.values).subspan(row * dim, dim), 0, 1 / std::sqrt(static_cast<float>(dim)),
                Random(seed, kClassifierWeight, labels[row]));
  }
  return rows;
}

}  // namespace

void InitializeWeights(Model& model, int64_t num_classes, uint64_t seed) {
  for (const ParameterSpec& spec : model.graph.Parameters()) {
    Tensor& tensor = model.tensors[spec.name] = {spec.shape, Vector(NumElements(spec.shape))};
    FillUniform(tensor.values, spec.fill, spec.spread, Random(seed, spec.name));
  }
  std::vector<std::string> numbers(num_classes);
  for (int64_t row = 0; row < num_classes; ++row) numbers[row] = std::to_string(row);
  if (num_classes > 0) model.tensors[kClassifierWeight] = FreshClassifier(model, numbers, seed);
}

int64_t SetLabels(Model& model, const std::vector<std::string>& labels, uint64_t seed) {
  std::unordered_map<std::string, int64_t> old_rows;
  for (int64_t row = 0; row < std::ssize(model.labels); ++row) old_rows[model.labels[row]] = row;
  Tensor rows = FreshClassifier(model, labels, seed);
  const int64_t dim = rows.shape[1];
  int64_t kept = 0;
  for (int64_t row = 0; row < std::ssize(labels); ++row) {
    const auto old = old_rows.find(labels[row]);
    if (old == old_rows.end()) continue;
    std::copy_n(&model.tensors.at(kClassifierWeight).values[old->second * dim], dim, &rows.values[row * dim]);
    ++kept;
  }
  model.tensors[kClassifierWeight] = std::move(rows);
  model.labels = labels;
  return kept;
}

void CopyWeights(const Model& source, Model& model) {
  const std::vector<ParameterSpec> specs = model.graph.Parameters();
  size_t copied = 0;
  for (const ParameterSpec& spec : specs) {
    const auto found = source.tensors.find(spec.name);
    if (found == source.tensors.end()) continue;
    if (found->second.shape != spec.shape) {
      throw Error("the tensor {} has the shape {}, but the config asks for {}", Quote(spec.name),
                  DescribeShape(found->second.shape), DescribeShape(spec.shape));
    }
    model.tensors[spec.name] = found->second;
    ++copied;
  }
  if (copied == 0) throw Error("it has none of the config's tensors: it is another architecture");
  if (const auto differences = Differences(SettingsOf(source.front_end), SettingsOf(model.front_end));
      !differences.empty()) {
    Warn("the weights were made for another front end ({})", Join(differences, "; "));
  }
  const bool classifier_fits = !source.labels.empty() && source.tensors.at(kClassifierWeight).shape[1] ==
                                                             model.graph.PositionDim(model.graph.TrainingPosition());
  if (classifier_fits) {
    model.tensors[kClassifierWeight] = source.tensors.at(kClassifierWeight);
    model.labels = source.labels;
  }
  Log("copied {} tensors and {} classes; {} tensors are fresh", copied, model.labels.size(), specs.size() - copied);
}

Model AverageModels(const std::vector<std::string>& rxfilenames) {
  Model average = Model::Read(rxfilenames.front());
  std::map<std::string, std::vector<double>> sums;
  for (const auto& [name, tensor] : average.tensors) sums[name].assign(tensor.values.begin(), tensor.values.end());
  for (size_t i = 1; i < rxfilenames.size(); ++i) {
    const Model model = Model::Read(rxfilenames[i]);
    std::string mismatch = DescribeMismatch(average, model);
    if (mismatch.empty() && (model.labels != average.labels || model.NumClasses() != average.NumClasses()))
      mismatch = "their classes differ";
    if (!mismatch.empty())
      throw Error("cannot average {} with {}: {}. Average models from one training run", Quote(rxfilenames.front()),
                  Quote(rxfilenames[i]), mismatch);
    for (auto& [name, sum] : sums) std::ranges::transform(sum, model.tensors.at(name).values, sum.begin(), std::plus());
  }
  for (auto& [name, tensor] : average.tensors) {
    std::ranges::transform(sums[name], tensor.values.begin(),
                           [&](double sum) { return static_cast<float>(sum / rxfilenames.size()); });
  }
  return average;
}

}  // namespace timbre
