#include "graph/model_info.h"

#include "base/json.h"

namespace timbre {

namespace {

// Attention's cost grows with the length, so costs a second are averaged over an utterance of this length.
constexpr int64_t kMeasuredSeconds = 10;

int64_t MeasuredFrames(const Model& model) {
  const FeatureOptions& features = model.front_end.features;
  return model.graph.MinFrames() - 1 +
         kMeasuredSeconds * static_cast<int64_t>(features.sample_frequency) / features.FrameShift();
}

std::string DescribeAxes(const Shape& shape) {
  std::string text = shape.has_time ? shape.time.stride > 1 ? Format("T/{}x", shape.time.stride) : "Tx" : "";
  if (shape.frequencies > 0) text += Format("{}x", shape.frequencies);
  return text + std::to_string(shape.channels);
}

}  // namespace

int64_t MultiplyAddsPerSecond(const Model& model) {
  return model.graph.MultiplyAdds(MeasuredFrames(model)) / kMeasuredSeconds;
}

std::string DescribeModel(const Model& model, bool as_json) {
  const Graph& graph = model.graph;
  const FeatureOptions& features = model.front_end.features;
  json::object positions;
  json::object frame_times;
  for (const auto& [name, value] : graph.Positions()) {
    positions[name] = graph.ShapeOf(value).channels;
    if (!graph.ShapeOf(value).has_time) continue;
    frame_times[name + ".first_seconds"] = model.TimesOf(value).first_seconds;
    frame_times[name + ".shift_seconds"] = model.TimesOf(value).shift_seconds;
  }
  json::object info = {{"architecture", model.architecture},
                       {"num_parameters", graph.NumParameters()},
                       {"multiply_adds_per_second", MultiplyAddsPerSecond(model)},
                       {"num_classes", model.NumClasses()},
                       {"int8_layers", model.calibration.size()},
                       {"input_dim", features.Dim()},
                       {"min_frames", graph.MinFrames()},
                       {"embedding_dim", graph.PositionDim({})},
                       {"default_position", graph.DefaultPosition()},
                       {"positions", positions},
                       {"front_end", json::value_from(SettingsOf(model.front_end))}};
  if (!frame_times.empty()) info["frame_times"] = frame_times;
  if (!model.frame_labels.empty()) info["frame_labels"] = json::value_from(model.frame_labels);
  info["fingerprint"] = IdentityOf(model);
  if (!model.teacher.empty()) info["teacher"] = model.teacher;
  if (!model.chain.empty()) info["chain"] = ParseJson(model.chain);
  if (as_json) return json::serialize(info) + "\n";

  std::string text;
  const auto add_line = [&](const std::string& name, const json::value& value) {
    text += value.is_double() ? Format("{}: {}\n", name, value.get_double())
                              : Format("{}: {}\n", name,
                                       value.is_string() ? std::string(value.get_string()) : json::serialize(value));
  };
  for (const auto& [name, value] : info) {
    if (value.is_object()) {
      for (const auto& [part, part_value] : value.get_object())
        add_line(std::string(name) + "." + std::string(part), part_value);
    } else {
      add_line(name, value);
    }
  }
  return text;
}

std::string DescribeLayers(const Model& model, bool as_json) {
  const Graph& graph = model.graph;
  const int64_t frames = MeasuredFrames(model);
  const auto line = [](const auto&... fields) { return Format("{:<56} {:<12} {:<16} {:>10} {:>24}\n", fields...); };
  std::string text = line("name", "operation", "output", "parameters", "multiply_adds_per_second");
  json::array layers;
  for (const Node& node : graph.Nodes()) {
    int64_t parameters = 0;
    for (const ParameterSpec& spec : graph.ParametersOf(node)) parameters += spec.trained ? NumElements(spec.shape) : 0;
    const int64_t cost = graph.MultiplyAddsOf(node, frames) / kMeasuredSeconds;
    text += line(node.name.empty() ? "-" : node.name, node.Traits().name, DescribeAxes(node.shape), parameters, cost);
    layers.emplace_back(json::object{{"name", node.name},
                                     {"operation", node.Traits().name},
                                     {"output", DescribeAxes(node.shape)},
                                     {"num_parameters", parameters},
                                     {"multiply_adds_per_second", cost}});
  }
  return as_json ? json::serialize(json::object{{"layers", layers}}) + "\n" : text;
}

std::string DescribeTensors(const Model& model) {
  std::string text;
  for (const auto& [name, tensor] : model.tensors) text += Format("{} {}\n", name, DescribeShape(tensor.shape));
  return text;
}

}  // namespace timbre
