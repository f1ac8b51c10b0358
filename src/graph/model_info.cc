#include "graph/model_info.h"

#include "base/json.h"

namespace timbre {

std::string DescribeModel(const Model& model, bool as_json) {
  constexpr int64_t kMeasuredSeconds = 10;
  const Graph& graph = model.graph;
  const FeatureOptions& features = model.front_end.features;
  const int64_t frames = graph.MinFrames() - 1 +
                         kMeasuredSeconds * static_cast<int64_t>(features.sample_frequency) / features.FrameShift();
  json::object positions;
  for (const auto& [name, value] : graph.Positions()) positions[name] = graph.ShapeOf(value).channels;
  const json::object info = {{"architecture", model.architecture},
                             {"num_parameters", graph.NumTrainedValues()},
                             {"multiply_adds_per_second", graph.MultiplyAdds(frames) / kMeasuredSeconds},
                             {"num_classes", model.NumClasses()},
                             {"input_dim", features.Dim()},
                             {"min_frames", graph.MinFrames()},
                             {"embedding_dim", graph.PositionDim({})},
                             {"default_position", graph.DefaultPosition()},
                             {"positions", positions},
                             {"front_end", json::value_from(SettingsOf(model.front_end))}};
  if (as_json) return json::serialize(info) + "\n";

  std::string text;
  const auto add_line = [&](const std::string& name, const json::value& value) {
    text += Format("{}: {}\n", name, value.is_string() ? std::string(value.get_string()) : json::serialize(value));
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

std::string DescribeTensors(const Model& model) {
  std::string text;
  for (const auto& [name, tensor] : model.tensors) text += Format("{} {}\n", name, DescribeShape(tensor.shape));
  return text;
}

}  // namespace timbre
