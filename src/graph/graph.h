#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "graph/operations.h"

namespace timbre {

using op::Operation;

// The output of a node, identified by the node's index in its graph.
using Value = int;

// The properties of an operation that do not depend on its inputs.
struct OperationTraits {
  const char* name;
  op::TimeUse time_use;
  TimeWindow window;
  bool needs_fp32;
  bool training_only;
};

struct Node {
  std::string name;  // The prefix of its tensors' names; empty if it has none.
  Operation operation;
  std::vector<Value> inputs;
  Shape shape;

  OperationTraits Traits() const;
  // Is and As match particular operations, as fusion needs. As returns null for any other operation.
  template <class... Ops>
  bool Is() const {
    return (std::holds_alternative<Ops>(operation) || ...);
  }
  template <class Op>
  const Op* As() const {
    return std::get_if<Op>(&operation);
  }
  // The node as a convolution, if it is a Conv or a Linear.
  std::optional<op::Conv> AsConvolution() const;
  // The inputs that are read to compute the node. A Choice reads only its selected branch.
  std::vector<Value> LiveInputs() const;
};

// A network as a list of nodes in topological order, the first being the input. Each node is checked as it is added.
class Graph {
 public:
  // Throws if the node's settings, inputs or name are invalid.
  Value Add(std::string name, Operation operation, std::vector<Value> inputs);
  // Names a value as an output: an embedding, or if it has a time axis, a vector for each frame.
  void AddPosition(const std::string& name, Value value);
  // Sets the position to extract by default, and the position that feeds the classifier.
  void SetOutputs(const std::string& default_position, const std::string& training_position);
  // Makes the Choice at `value` take another of its inputs.
  void Select(Value value, int branch) { std::get<op::Choice>(nodes_[value].operation).selected = branch; }

  const std::vector<Node>& Nodes() const { return nodes_; }
  const Shape& ShapeOf(Value value) const { return nodes_[value].shape; }
  const std::map<std::string, Value>& Positions() const { return positions_; }
  const std::string& DefaultPosition() const { return default_position_; }
  const std::string& TrainingPosition() const { return training_position_; }
  // An empty name means the default position. Throws for an unknown name.
  Value Position(const std::string& name) const;
  int64_t PositionDim(const std::string& name) const { return ShapeOf(Position(name)).channels; }
  int64_t TrainingDim() const { return PositionDim(training_position_); }

  op::Inputs InputShapes(const Node& node) const;
  op::ChannelUse ChannelUseOf(const Node& node) const;
  // The tensors that nodes own, with their full names, in the order of the nodes.
  std::vector<ParameterSpec> Parameters() const;
  std::vector<ParameterSpec> ParametersOf(const Node& node) const;
  int64_t NumParameters() const;

  // For each node, how often it is read on the way to `outputs`; 0 for those that need not be computed.
  std::vector<int> CountUses(const std::vector<Value>& outputs) const;
  // The fewest input frames for which every layer still has an output frame.
  int64_t MinFrames() const;
  int64_t MultiplyAdds(int64_t input_frames) const;
  int64_t MultiplyAddsOf(const Node& node, int64_t input_frames) const;

 private:
  std::vector<Node> nodes_;
  std::set<std::string> names_;
  std::map<std::string, Value> positions_;
  std::string default_position_;
  std::string training_position_;
};

int64_t NumElements(const std::vector<int64_t>& shape);

}  // namespace timbre
