#include "graph/graph_json.h"

#include "base/error.h"
#include "base/json.h"
#include "base/text.h"
#include "graph/operation_members.h"
#include "graph/operation_text.h"

namespace timbre {

namespace {

// These are written only where they are used, so that other models keep their bytes and open in earlier releases.
bool IsLeftOut(std::string_view member, const json::value& value) {
  if (member == "dilation_freq") return value == 1;
  constexpr std::array kSwitches = {"semi_orthogonal", "frequency_major", "biased", "sampled", "searched"};
  return value == false && std::ranges::count(kSwitches, member) > 0;
}

json::object NodeToJson(const Node& node) {
  json::object object = {
      {"op", NameOf(node.operation)}, {"name", node.name}, {"inputs", json::value_from(node.inputs)}};
  std::visit(
      [&](const auto& operation) {
        ForEachMember(operation, [&](const char* name, const auto& value) {
          if (!IsLeftOut(name, json::value_from(value))) object[name] = json::value_from(value);
        });
      },
      node.operation);
  return object;
}

void AddNode(Graph& graph, json::object object) {
  const auto take = [&]<class T>(const char* name, T& value) {
    if (const json::value* stored = object.if_contains(name)) value = json::value_to<T>(*stored);
    object.erase(name);
  };
  std::string kind;
  std::string name;
  std::vector<Value> inputs;
  take("op", kind);
  take("name", name);
  take("inputs", inputs);

  std::optional<Operation> operation = OperationNamed(kind);
  if (!operation) throw Error("the operation {} is unknown. Use a later Timbre", Quote(kind));
  std::visit([&](auto& alternative) { ForEachMember(alternative, take); }, *operation);
  if (!object.empty())
    throw Error("the setting {} of {} is unknown. Use a later Timbre", Quote(object.begin()->key()), kind);
  graph.Add(name, *operation, inputs);
}

}  // namespace

std::string GraphToJson(const Graph& graph) {
  json::array nodes;
  for (const Node& node : graph.Nodes()) nodes.emplace_back(NodeToJson(node));
  return json::serialize(json::object{{"nodes", nodes},
                                      {"positions", json::value_from(graph.Positions())},
                                      {"default_position", graph.DefaultPosition()},
                                      {"training_position", graph.TrainingPosition()}});
}

Graph GraphFromJson(const std::string& text) {
  const json::value root = ParseJson(text);
  Graph graph;
  for (const json::value& node : root.at("nodes").as_array()) AddNode(graph, node.as_object());
  for (const auto& [name, value] : root.at("positions").as_object()) graph.AddPosition(name, value.to_number<Value>());
  graph.SetOutputs(json::value_to<std::string>(root.at("default_position")),
                   json::value_to<std::string>(root.at("training_position")));
  return graph;
}

}  // namespace timbre
