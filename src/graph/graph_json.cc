#include "graph/graph_json.h"

#include <array>
#include <boost/describe.hpp>
#include <boost/mp11.hpp>

#include "base/error.h"
#include "base/json.h"
#include "base/text.h"

namespace timbre::op {

BOOST_DESCRIBE_ENUM(Padding, kZeros, kReflect)
BOOST_DESCRIBE_ENUM(Function, kRelu, kSigmoid, kTanh, kSilu, kGelu)
BOOST_DESCRIBE_STRUCT(Input, (), (channels))
BOOST_DESCRIBE_STRUCT(Conv, (),
                      (channels, kernel_time, kernel_freq, stride_time, stride_freq, dilation_time, pad_time, pad_freq,
                       time_padding, groups, bias))
BOOST_DESCRIBE_STRUCT(Linear, (), (channels, bias))
BOOST_DESCRIBE_STRUCT(BatchNorm, (), (affine, epsilon, momentum))
BOOST_DESCRIBE_STRUCT(LayerNorm, (), (epsilon))
BOOST_DESCRIBE_STRUCT(Activation, (), (function))
BOOST_DESCRIBE_STRUCT(Add, (), ())
BOOST_DESCRIBE_STRUCT(Multiply, (), ())
BOOST_DESCRIBE_STRUCT(Concat, (), ())
BOOST_DESCRIBE_STRUCT(Slice, (), (first, channels))
BOOST_DESCRIBE_STRUCT(Fold, (), ())
BOOST_DESCRIBE_STRUCT(Unfold, (), (frequencies))
BOOST_DESCRIBE_STRUCT(Mean, (), ())
BOOST_DESCRIBE_STRUCT(Deviation, (), (epsilon))
BOOST_DESCRIBE_STRUCT(Softmax, (), ())
BOOST_DESCRIBE_STRUCT(SegmentMean, (), (frames))
BOOST_DESCRIBE_STRUCT(Attention, (), (heads))
BOOST_DESCRIBE_STRUCT(Dropout, (), (rate))
BOOST_DESCRIBE_STRUCT(Choice, (), (selected))

}  // namespace timbre::op

namespace timbre {

namespace {

// In the order of Operation's alternatives.
constexpr auto kOperationNames = std::to_array<std::string_view>(
    {"input", "conv", "linear", "batch_norm", "layer_norm", "activation", "add", "multiply", "concat", "slice", "fold",
     "unfold", "mean", "deviation", "softmax", "segment_mean", "attention", "dropout", "choice"});
static_assert(kOperationNames.size() == std::variant_size_v<Operation>);

template <class Op, class Visit>
void ForEachMember(Op& operation, Visit visit) {
  using Members = boost::describe::describe_members<std::remove_const_t<Op>, boost::describe::mod_public>;
  boost::mp11::mp_for_each<Members>([&](auto member) { visit(member.name, operation.*member.pointer); });
}

json::object NodeToJson(const Node& node) {
  json::object object = {
      {"op", kOperationNames[node.operation.index()]}, {"name", node.name}, {"inputs", json::value_from(node.inputs)}};
  std::visit(
      [&](const auto& operation) {
        ForEachMember(operation, [&](const char* name, const auto& value) { object[name] = json::value_from(value); });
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

  const size_t index = std::ranges::find(kOperationNames, kind) - kOperationNames.begin();
  if (index == kOperationNames.size()) throw Error("the operation {} is unknown. Use a later Timbre", Quote(kind));
  Operation operation;
  boost::mp11::mp_with_index<kOperationNames.size()>(
      index, [&](auto alternative) { ForEachMember(operation.emplace<alternative>(), take); });
  if (!object.empty())
    throw Error("the setting {} of {} is unknown. Use a later Timbre", Quote(object.begin()->key()), kind);
  graph.Add(name, operation, inputs);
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
