#include "nnet/fusion_plan.h"

#include <algorithm>
#include <utility>

namespace timbre {
namespace {

bool IsRelu(const Node& node) {
  return node.Is<op::Activation>() && node.As<op::Activation>()->function == op::Function::kRelu;
}

bool IsFramesAndVector(const Graph& graph, const Node& concat) {
  return concat.Is<op::Concat>() && concat.inputs.size() == 2 && concat.shape.frequencies == 0 &&
         graph.ShapeOf(concat.inputs[0]).has_time && !graph.ShapeOf(concat.inputs[1]).has_time;
}

bool IsOneFrameConv(const Node& node) {
  const auto* conv = node.As<op::Conv>();
  return conv != nullptr && conv->kernel_time == 1 && conv->stride_time == 1 && conv->pad_time == 0 &&
         conv->groups == 1;
}

}  // namespace

FusionPlan::FusionPlan(const Graph& graph, const std::vector<int>& uses, bool use_kernels,
                       const std::set<Value>& unfused) {
  const std::vector<Node>& nodes = graph.Nodes();
  std::vector<std::vector<Value>> readers(nodes.size());
  for (Value value = 0; value < std::ssize(nodes); ++value) {
    if (uses[value] == 0) continue;
    for (const Value input : nodes[value].LiveInputs()) readers[input].push_back(value);
  }
  // The only node that reads `value`, if it can still be fused; otherwise node 0, which matches no pattern.
  const auto next = [&](Value value) {
    const Value reader = uses[value] == 1 && readers[value].size() == 1 ? readers[value][0] : 0;
    return unfused.contains(reader) || absorbed.contains(reader) || norms.contains(reader) ? 0 : reader;
  };
  for (Value value = 0; value < std::ssize(nodes); ++value) {
    const Node& node = nodes[value];
    if (uses[value] == 0) continue;
    if (IsFramesAndVector(graph, node) && IsOneFrameConv(nodes[next(value)])) absorbed.insert(value);
    if (!use_kernels || !node.shape.has_time) continue;
    const auto pools = [&](Value reader) {
      const Node& pool = nodes[reader];
      return pool.Traits().time_use == op::TimeUse::kPooled && pool.inputs[0] != value &&
             graph.ShapeOf(pool.inputs[0]) == node.shape;
    };
    if (node.Is<op::Softmax>() && uses[value] == std::ssize(readers[value]) &&
        std::ranges::all_of(readers[value], pools))
      absorbed.insert(value);
    if (!node.Is<op::BatchNorm>() || unfused.contains(value)) continue;

    NormChain chain{.norm = value, .input = node.inputs[0]};
    chain.relu_before = IsRelu(nodes[chain.input]) && next(chain.input) == value && !norms.contains(chain.input);
    if (chain.relu_before) absorbed.insert(std::exchange(chain.input, nodes[chain.input].inputs[0]));
    Value last = value;
    if (const Node& sum = nodes[next(last)];
        sum.Is<op::Add>() && graph.ShapeOf(sum.inputs[0]) == graph.ShapeOf(sum.inputs[1])) {
      chain.residual = sum.inputs[sum.inputs[0] == value ? 1 : 0];
      absorbed.insert(std::exchange(last, next(last)));
    }
    chain.relu_after = IsRelu(nodes[next(last)]);
    if (chain.relu_after) absorbed.insert(std::exchange(last, next(last)));
    norms[last] = chain;
  }
}

}  // namespace timbre
