#include "convert/transforms/importance.h"

#include <cmath>
#include <numbers>
#include <numeric>

namespace timbre {

namespace {

struct Normal {
  double mean = 0;
  double variance = 1;
};

using Normals = std::vector<Normal>;

Normal Rectified(Normal x) {
  const double deviation = std::sqrt(x.variance) + 1e-30;
  const double z = x.mean / deviation;
  const double above = std::erfc(-z / std::numbers::sqrt2) / 2;
  const double edge = deviation * std::exp(-z * z / 2) * std::numbers::inv_sqrtpi / std::numbers::sqrt2;
  const double mean = x.mean * above + edge;
  return {mean, std::max(0.0, (x.mean * x.mean + x.variance) * above + x.mean * edge - mean * mean)};
}

class ImportanceEstimator {
 public:
  ImportanceEstimator(const Model& model, const ChannelMap& map)
      : model_(model), map_(map), importance_(map.num_units) {}

  std::vector<double> Run() {
    for (const Node& node : model_.graph.Nodes()) values_.push_back(Estimate(node));
    return importance_;
  }

 private:
  Normals Estimate(const Node& node) {
    Normals out(node.shape.channels);
    if (node.inputs.empty()) return out;
    if (node.AsConvolution()) return EstimateConvolution(node);
    if (const auto* norm = node.As<op::BatchNorm>()) return Normalised(node, *norm);
    out = Inherit(node.inputs);
    if (const auto* activation = node.As<op::Activation>()) {
      if (activation->function != op::Function::kSigmoid && activation->function != op::Function::kTanh)
        std::ranges::transform(out, out.begin(), Rectified);
    } else if (node.Is<op::Add>()) {
      const Normals other = Inherit({node.inputs[1]});
      for (size_t i = 0; i < out.size(); ++i)
        out[i] = {out[i].mean + other[i].mean, out[i].variance + other[i].variance};
    }
    return out;
  }

  // Gives each channel of the current node the estimate for its unit in the first of `inputs` that has the unit.
  Normals Inherit(const std::vector<Value>& inputs) const {
    std::map<int, Normal> by_unit;
    for (const Value input : inputs) {
      for (size_t i = 0; i < values_[input].size(); ++i) by_unit.emplace(map_.units[input][i], values_[input][i]);
    }
    Normals out;
    for (const int unit : map_.units[values_.size()]) out.push_back(by_unit[unit]);
    return out;
  }

  Normals Normalised(const Node& node, const op::BatchNorm& norm) const {
    Normals out(node.shape.channels);
    const Vector& variances = model_.TensorOf(node, "running_var").values;
    for (size_t i = 0; i < out.size(); ++i) {
      // A channel that training left constant stays so.
      out[i].variance = std::abs(variances[i]) / (std::abs(variances[i]) + norm.epsilon);
      if (!norm.affine) continue;
      out[i].mean = model_.TensorOf(node, "bias").values[i];
      out[i].variance *= std::pow(model_.TensorOf(node, "weight").values[i], 2);
    }
    return out;
  }

  Normals EstimateConvolution(const Node& node) {
    const Tensor& weight = model_.TensorOf(node, "weight");
    const int64_t rows = weight.shape[0];
    const int64_t columns = weight.shape[1];
    const int64_t taps = std::ssize(weight.values) / (rows * columns);
    const Value input = node.inputs[0];
    Normals out(rows);
    std::vector<double> parts(columns);
    for (int64_t row = 0; row < rows; ++row) {
      const int64_t first = row / (rows / node.AsConvolution()->groups) * columns;
      for (int64_t column = 0; column < columns; ++column) {
        const float* kernel = &weight.values[(row * columns + column) * taps];
        parts[column] =
            std::inner_product(kernel, kernel + taps, kernel, 0.0) * values_[input][first + column].variance;
      }
      out[row].variance = std::accumulate(parts.begin(), parts.end(), 0.0);
      if (out[row].variance == 0 || model_.graph.ChannelUseOf(node) != op::ChannelUse::kMixed) continue;
      for (int64_t column = 0; column < columns; ++column)
        importance_[map_.units[input][first + column]] += parts[column] / out[row].variance / rows;
    }
    return out;
  }

  const Model& model_;
  const ChannelMap& map_;
  std::vector<Normals> values_;
  std::vector<double> importance_;
};

}  // namespace

std::vector<double> ImportanceOfUnits(const Model& model, const ChannelMap& map) {
  return ImportanceEstimator(model, map).Run();
}

}  // namespace timbre
