#include "convert/transforms/fold.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "graph/analysis.h"

namespace timbre {

namespace {

// A convolution with its weights. `weight` is [channels, inputs of a group, kernel_freq, kernel_time].
struct Filter {
  op::Conv conv;
  Vector weight;
  Vector bias;

  int64_t ValuesPerChannel() const { return std::ssize(weight) / conv.channels; }
};

// Whether the kernel is centred on its output position, with zero padding.
bool IsCentred(const op::Conv& conv) {
  return conv.time_padding == op::Padding::kZeros && conv.kernel_time % 2 == 1 && conv.kernel_freq % 2 == 1 &&
         conv.pad_time == conv.kernel_time / 2 * conv.dilation_time &&
         conv.pad_freq == conv.kernel_freq / 2 * conv.dilation_freq;
}

// Adds the weights of `part` into `sum`, whose kernel must be at least as wide and have no dilation.
void Accumulate(const Filter& part, Filter& sum) {
  const op::Conv& from = part.conv;
  const op::Conv& to = sum.conv;
  for (int64_t i = 0; i < std::ssize(part.weight); ++i) {
    const int64_t time = i % from.kernel_time * from.dilation_time + to.pad_time - from.pad_time;
    const int64_t freq = i / from.kernel_time % from.kernel_freq * from.dilation_freq + to.pad_freq - from.pad_freq;
    sum.weight[(i / from.kernel_time / from.kernel_freq * to.kernel_freq + freq) * to.kernel_time + time] +=
        part.weight[i];
  }
  std::ranges::transform(sum.bias, part.bias, sum.bias.begin(), std::plus());
}

std::optional<Filter> Sum(const Filter& a, const Filter& b) {
  if (!IsCentred(a.conv) || !IsCentred(b.conv) || a.conv.channels != b.conv.channels ||
      a.conv.groups != b.conv.groups || a.conv.stride_time != b.conv.stride_time ||
      a.conv.stride_freq != b.conv.stride_freq)
    return std::nullopt;
  Filter sum{.conv = a.conv, .bias = Vector(a.bias.size())};
  op::Conv& conv = sum.conv;
  conv.dilation_time = conv.dilation_freq = 1;
  conv.pad_time = std::max(a.conv.pad_time, b.conv.pad_time);
  conv.pad_freq = std::max(a.conv.pad_freq, b.conv.pad_freq);
  conv.kernel_time = 2 * conv.pad_time + 1;
  conv.kernel_freq = 2 * conv.pad_freq + 1;
  const auto area = [](const op::Conv& some) { return int64_t{some.kernel_time} * some.kernel_freq; };
  // Widely dilated branches would fold into a kernel that is mostly zeros.
  if (2 * area(conv) > 3 * (area(a.conv) + area(b.conv))) return std::nullopt;
  sum.weight.resize(a.weight.size() / area(a.conv) * area(conv));
  Accumulate(a, sum);
  Accumulate(b, sum);
  return sum;
}

Filter Identity(int channels, int groups) {
  const int64_t width = channels / groups;
  Filter filter{{.channels = channels, .groups = groups}, Vector(channels * width), Vector(channels)};
  for (int64_t channel = 0; channel < channels; ++channel) filter.weight[channel * width + channel % width] = 1;
  return filter;
}

// Rewrites each node that ends a foldable pattern into the convolution of the whole pattern.
class ConvolutionFolder {
 public:
  ConvolutionFolder(const Model& model, Value output)
      : model_(model), nodes_(model.graph.Nodes()), uses_(model.graph.CountUses({output})) {
    nodes_.resize(output + 1);
    for (Value value = 0; value <= output; ++value) {
      if (uses_[value] == 0) continue;
      if (nodes_[value].Is<op::Conv>()) filters_[value] = FilterOf(nodes_[value]);
      if (nodes_[value].Is<op::BatchNorm>()) FoldNorm(value);
      if (nodes_[value].Is<op::Add>()) FoldSum(value);
    }
  }

  Model Finish(const std::string& position) {
    Model folded{.architecture = model_.architecture, .front_end = model_.front_end, .calibration = model_.calibration};
    std::vector<Value> places(nodes_.size());
    for (size_t value = 0; value < nodes_.size(); ++value) {
      if (uses_[value] == 0) continue;
      Node node = nodes_[value];
      std::vector<Value> inputs = node.LiveInputs();
      for (Value& input : inputs) input = places[input];
      if (node.Traits().training_only) {
        places[value] = inputs[0];
        continue;
      }
      const auto filter = filters_.find(value);
      places[value] =
          folded.graph.Add(node.name, filter != filters_.end() ? filter->second.conv : node.operation, inputs);
      for (const ParameterSpec& spec : folded.graph.ParametersOf(folded.graph.Nodes().back())) {
        if (filter == filters_.end()) {
          folded.tensors[spec.name] = model_.tensors.at(spec.name);
          continue;
        }
        Vector& values = spec.name.ends_with(".bias") ? filter->second.bias : filter->second.weight;
        folded.tensors[spec.name] = {spec.shape, std::move(values)};
      }
    }
    if (FrameOutput(model_.graph) == std::ssize(nodes_) - 1) folded.frame_labels = model_.frame_labels;
    folded.graph.AddPosition(position, places.back());
    folded.graph.SetOutputs(position, position);
    return folded;
  }

 private:
  bool IsSingleUseFilter(Value value) const { return filters_.contains(value) && uses_[value] == 1; }
  const Vector& Values(const Node& node, const char* name) const { return model_.TensorOf(node, name).values; }

  Filter FilterOf(const Node& node) const {
    const auto& conv = std::get<op::Conv>(node.operation);
    return {conv, Values(node, "weight"), conv.bias ? Values(node, "bias") : Vector(conv.channels)};
  }

  Filter Normalized(Filter filter, const Node& node) const {
    const auto& norm = std::get<op::BatchNorm>(node.operation);
    const Vector& mean = Values(node, "running_mean");
    const Vector& variance = Values(node, "running_var");
    for (int64_t channel = 0; channel < filter.conv.channels; ++channel) {
      const double scale =
          (norm.affine ? Values(node, "weight")[channel] : 1) / std::sqrt(variance[channel] + norm.epsilon);
      for (float& weight :
           std::span(filter.weight).subspan(channel * filter.ValuesPerChannel(), filter.ValuesPerChannel()))
        weight *= scale;
      filter.bias[channel] =
          (filter.bias[channel] - mean[channel]) * scale + (norm.affine ? Values(node, "bias")[channel] : 0);
    }
    return filter;
  }

  // Makes `value` compute `filter`, with the name and input of the convolution `first`, which is removed.
  void Replace(Value value, Value first, Filter filter) {
    filter.conv.bias = true;
    filter.conv.semi_orthogonal = false;
    nodes_[value] = nodes_[first];
    filters_[value] = std::move(filter);
    Remove(first);
  }

  void Remove(Value value) {
    filters_.erase(value);
    uses_[value] = 0;
  }

  void FoldNorm(Value value) {
    const Value input = nodes_[value].inputs[0];
    if (IsSingleUseFilter(input)) Replace(value, input, Normalized(std::move(filters_.at(input)), nodes_[value]));
  }

  void FoldSum(Value value) {
    Value first = nodes_[value].inputs[0];
    Value second = nodes_[value].inputs[1];
    if (!IsSingleUseFilter(first)) std::swap(first, second);
    if (!IsSingleUseFilter(first) || uses_[second] != 1 || nodes_[first].inputs != nodes_[second].inputs) return;
    const Filter& filter = filters_.at(first);
    std::optional<Filter> sum;
    if (filters_.contains(second)) {
      sum = Sum(filter, filters_.at(second));
    } else if (nodes_[second].Is<op::BatchNorm>() && nodes_[second].shape == nodes_[first].shape) {
      sum = Sum(filter, Normalized(Identity(filter.conv.channels, filter.conv.groups), nodes_[second]));
    }
    if (!sum) return;
    Replace(value, first, std::move(*sum));
    Remove(second);
  }

  const Model& model_;
  std::vector<Node> nodes_;
  std::vector<int> uses_;
  std::map<Value, Filter> filters_;
};

}  // namespace

Model FoldForInference(const Model& model, const std::string& position) {
  return ConvolutionFolder(model, model.graph.Position(position))
      .Finish(position.empty() ? model.graph.DefaultPosition() : position);
}

}  // namespace timbre
