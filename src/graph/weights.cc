#include "graph/weights.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "base/random.h"

namespace timbre {

namespace {

void FillUniform(std::span<float> values, float centre, float spread, Random random) {
  for (float& value : values) value = centre + spread * static_cast<float>(random.Uniform(-1, 1));
}

Tensor FreshRows(const std::string& name, const std::vector<std::string>& labels, int64_t width, uint64_t seed) {
  Tensor rows{{std::ssize(labels), width}, Vector(labels.size() * width)};
  for (size_t row = 0; row < labels.size(); ++row) {
    FillUniform(std::span(rows.values).subspan(row * width, width), 0, 1 / std::sqrt(static_cast<float>(width)),
                Random(seed, name, labels[row]));
  }
  return rows;
}

// Gives the tensor `name` a row for each of `labels`, copying the rows in `old_labels`. Returns how many it copied.
int64_t Relabel(Model& model, const std::string& name, const std::vector<std::string>& old_labels,
                const std::vector<std::string>& labels, int64_t width, uint64_t seed) {
  std::unordered_map<std::string, int64_t> old_rows;
  for (int64_t row = 0; row < std::ssize(old_labels); ++row) old_rows[old_labels[row]] = row;
  const Tensor old = std::exchange(model.tensors[name], FreshRows(name, labels, width, seed));
  int64_t kept = 0;
  for (int64_t row = 0; row < std::ssize(labels); ++row) {
    const auto found = old_rows.find(labels[row]);
    if (found == old_rows.end()) continue;
    std::copy_n(&old.values[found->second * old.shape[1]], std::min(width, old.shape[1]),
                &model.tensors[name].values[row * width]);
    ++kept;
  }
  return kept;
}

}  // namespace

void InitializeWeights(Model& model, int64_t num_classes, uint64_t seed) {
  for (const ParameterSpec& spec : model.graph.Parameters()) {
    Tensor& tensor = model.tensors[spec.name] = {spec.shape, Vector(NumElements(spec.shape))};
    FillUniform(tensor.values, spec.fill, spec.spread, Random(seed, spec.name));
  }
  std::vector<std::string> numbers(num_classes);
  for (int64_t row = 0; row < num_classes; ++row) numbers[row] = std::to_string(row);
  if (num_classes > 0)
    model.tensors[kClassifierWeight] = FreshRows(kClassifierWeight, numbers, model.graph.TrainingDim(), seed);
  model.fresh = true;
}

int64_t SetLabels(Model& model, const std::vector<std::string>& labels, uint64_t seed, int sub_centers) {
  return Relabel(model, kClassifierWeight, std::exchange(model.labels, labels), labels,
                 sub_centers * model.graph.TrainingDim(), seed);
}

void SetHeads(Model& model, const std::map<std::string, HeadSpec>& heads, uint64_t seed) {
  auto old_heads = std::exchange(model.heads, {});
  for (const auto& [head, labels] : old_heads) {
    if (!heads.contains(head)) model.tensors.erase(HeadWeight(head));
  }
  for (const auto& [head, spec] : heads) {
    Relabel(model, HeadWeight(head), old_heads[head], spec.labels, spec.input_dim + 1, seed);
    model.heads[head] = spec.labels;
  }
}

Model AverageModels(const std::vector<std::string>& names, const ModelReader& read) {
  Model average = read(names.front());
  if (names.size() > 1) DropChainAndCalibration(average);
  std::map<std::string, std::vector<double>> sums;
  for (const auto& [name, tensor] : average.tensors) sums[name].assign(tensor.values.begin(), tensor.values.end());
  for (size_t i = 1; i < names.size(); ++i) {
    const Model model = read(names[i]);
    WarnOfDroppedChain(model);
    std::string mismatch = DescribeMismatch(average, model);
    const auto shape = [](const auto& entry) { return entry.second.shape; };
    const bool same_shapes = std::ranges::equal(model.tensors, average.tensors, {}, shape, shape);
    if (mismatch.empty() && (model.labels != average.labels || model.heads != average.heads || !same_shapes))
      mismatch = "their classes differ";
    if (!mismatch.empty())
      throw Error("cannot average {} with {}: {}. Average models from one training run", Quote(names.front()),
                  Quote(names[i]), mismatch);
    for (auto& [name, sum] : sums) std::ranges::transform(sum, model.tensors.at(name).values, sum.begin(), std::plus());
  }
  for (auto& [name, tensor] : average.tensors) {
    std::ranges::transform(sums[name], tensor.values.begin(),
                           [&](double sum) { return static_cast<float>(sum / names.size()); });
  }
  return average;
}

}  // namespace timbre
