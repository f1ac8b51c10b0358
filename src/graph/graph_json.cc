#include "graph/graph_json.h"

#include <boost/mp11.hpp>

#include "base/json.h"

namespace timbre {

namespace {

template <class Op>
using MembersOf = boost::describe::describe_members<Op, boost::describe::mod_public>;

template <class Visit>
void ForEachMember(Operation& operation, Visit visit) {
  std::visit(
      [&]<class Op>(Op& own) {
        boost::mp11::mp_for_each<MembersOf<Op>>([&](auto member) { visit(member.name, own.*member.pointer); });
      },
      operation);
}

// The enumerators as configs spell them: kGeluTanh is "gelu-tanh".
template <class Enum>
std::vector<std::string> Choices() {
  std::vector<std::string> choices;
  boost::mp11::mp_for_each<boost::describe::describe_enumerators<Enum>>([&](auto enumerator) {
    std::string words;
    for (const char letter : std::string_view(enumerator.name).substr(1)) {
      if (std::isupper(letter) != 0 && !words.empty()) words += '-';
      words += letter;
    }
    choices.push_back(Lowercase(words));
  });
  return choices;
}

json::object NodeToJson(const Node& node) {
  json::object object = {{"op", node.Traits().name}, {"name", node.name}, {"inputs", json::value_from(node.inputs)}};
  const auto add_members = [&]<class Op>(const Op& own) {
    [[maybe_unused]] int left = boost::mp11::mp_size<MembersOf<Op>>::value;
    boost::mp11::mp_for_each<MembersOf<Op>>([&](auto member) {
      if (left-- > Op::kOptionalMembers || own.*member.pointer != Op().*member.pointer)
        object[member.name] = json::value_from(own.*member.pointer);
    });
  };
  std::visit(add_members, node.operation);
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
  ForEachMember(*operation, take);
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

std::vector<std::string> OperationNames() {
  std::vector<std::string> names;
  boost::mp11::mp_for_each<Operation>([&]<class Op>(const Op&) { names.emplace_back(Op::kName); });
  return names;
}

std::optional<Operation> OperationNamed(std::string_view name) {
  std::optional<Operation> found;
  boost::mp11::mp_for_each<Operation>([&]<class Op>(const Op& operation) {
    if (name == Op::kName) found = operation;
  });
  return found;
}

void RegisterMembers(Operation& operation, Options& options) {
  ForEachMember(operation, [&]<class T>(std::string name, T& value) {
    std::ranges::replace(name, '_', '-');
    if constexpr (std::is_enum_v<T>) {
      options.AddChoice(name, &value, Choices<T>(), {});
    } else {
      options.Add(name, &value, {});
    }
  });
}

}  // namespace timbre
