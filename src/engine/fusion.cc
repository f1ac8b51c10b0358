#include "engine/fusion.h"

#include <cmath>
#include <list>

namespace timbre::engine {

namespace {

void SetActivation(op::Function function, Formula& formula) {
  formula.ceiling = function == op::Function::kRelu20 ? 20 : INFINITY;
  switch (function) {
    case op::Function::kRelu:
    case op::Function::kRelu20: formula.activation = Activation::kClamp; break;
    case op::Function::kSigmoid: formula.activation = Activation::kSigmoid; break;
    case op::Function::kTanh: formula.activation = Activation::kTanh; break;
    case op::Function::kSilu: formula.activation = Activation::kSilu; break;
    case op::Function::kGelu: formula.activation = Activation::kGelu; break;
    case op::Function::kLeakyRelu: formula.activation = Activation::kLeakyRelu; break;
    case op::Function::kGeluTanh: formula.activation = Activation::kGeluTanh; break;
  }
}

void AppendNorm(const Node& node, const TensorMap& tensors, Formula& formula) {
  const auto& norm = std::get<op::BatchNorm>(node.operation);
  const auto values = [&](const char* name) { return tensors.at(node.name + name).values; };
  Vector scale = norm.affine ? values(".weight") : Vector(node.shape.channels, 1);
  Vector shift = norm.affine ? values(".bias") : Vector(node.shape.channels);
  const Vector mean = values(".running_mean");
  const Vector variance = values(".running_var");
  for (size_t i = 0; i < scale.size(); ++i) {
    scale[i] /= std::sqrt(variance[i] + norm.epsilon);
    shift[i] -= mean[i] * scale[i];
  }
  formula.AppendAffine(scale, shift);
}

// Appends a pointwise node to `formula`, or returns false if it does not fit. `other` is the node's second operand.
bool Append(const Node& node, Value other, const TensorMap& tensors, Formula& formula) {
  const bool before_activation = formula.activation == Activation::kNone && formula.last_scale.empty();
  if (node.Is<op::BatchNorm>()) {
    AppendNorm(node, tensors, formula);
  } else if (const auto* scale = node.As<op::Scale>()) {
    formula.AppendAffine(Vector(node.shape.channels, scale->scale), Vector(node.shape.channels, scale->shift));
  } else if (node.Is<op::Multiply>() && formula.IsAffine()) {
    formula.factor = other;
  } else if (node.Is<op::Add>() && before_activation && formula.addend < 0) {
    formula.addend = other;
  } else if (node.Is<op::Activation>() && before_activation) {
    SetActivation(std::get<op::Activation>(node.operation).function, formula);
  } else if (node.Is<op::Abs>() && before_activation) {
    formula.activation = Activation::kAbs;
  } else {
    return false;
  }
  return true;
}

class Fuser {
 public:
  explicit Fuser(const Model& model)
      : model_(model),
        uses_(model.graph.CountUses({model.graph.Position({})})),
        producers_(uses_.size(), stages_.end()) {}

  std::vector<Stage> Run(const std::function<bool(const Node&)>& takes_formula) {
    for (Value value = 1; value < std::ssize(uses_); ++value) {
      const Node& node = model_.graph.Nodes()[value];
      if (uses_[value] == 0) continue;
      if (IsPointwise(node)) {
        AddPointwise(node);
      } else {
        stages_.push_back({.node = value, .inputs = node.inputs});
        if (node.AsConvolution() && takes_formula(node)) TakeFormulaBefore();
      }
      stages_.back().output = value;
      producers_[value] = std::prev(stages_.end());
    }
    return {stages_.begin(), stages_.end()};
  }

 private:
  // Whether only one node reads `value`, so that it need never be stored.
  bool HasOneReader(Value value) const { return value > 0 && uses_[value] == 1; }

  void AddPointwise(const Node& node) {
    for (const auto& [own, other] :
         {std::pair(node.inputs.front(), node.inputs.back()), std::pair(node.inputs.back(), node.inputs.front())}) {
      if (!HasOneReader(own) || model_.graph.ShapeOf(own) != node.shape) continue;
      Stage& producer = *producers_[own];
      if (producer.node >= 0 && !model_.graph.Nodes()[producer.node].AsConvolution()) continue;
      // The stage moves to the end, since `other` may be computed after it.
      if (Append(node, other, model_.tensors, producer.after))
        return stages_.splice(stages_.end(), stages_, producers_[own]);
    }
    stages_.push_back({.inputs = {node.inputs.front()}});
    Append(node, node.inputs.back(), model_.tensors, stages_.back().after);
  }

  void TakeFormulaBefore() {
    Stage& stage = stages_.back();
    const Value input = stage.inputs[0];
    if (!HasOneReader(input) || producers_[input]->node >= 0) return;
    const Stage& producer = *producers_[input];
    if (model_.graph.ShapeOf(producer.inputs[0]) != model_.graph.ShapeOf(input)) return;
    stage.inputs = producer.inputs;
    stage.before = producer.after;
    stages_.erase(producers_[input]);
  }

  const Model& model_;
  std::vector<int> uses_;
  std::list<Stage> stages_;
  std::vector<std::list<Stage>::iterator> producers_;
};

bool ReadsFramesAndVector(const Graph& graph, const Node& node) {
  const auto* conv = node.As<op::Conv>();
  if (conv == nullptr || conv->kernel_time > 1 || conv->pad_time > 0 || conv->groups > 1 || node.shape.frequencies > 0)
    return false;
  const Node& joined = graph.Nodes()[node.inputs[0]];
  return joined.Is<op::Concat>() && joined.inputs.size() == 2 && graph.ShapeOf(joined.inputs[0]).has_time &&
         !graph.ShapeOf(joined.inputs[1]).has_time;
}

Tensor Columns(const Tensor& weight, int64_t first, int64_t count) {
  const Matrix part = Matrix(weight.shape[0], weight.shape[1], weight.values).Block(0, weight.shape[0], first, count);
  return {{part.Rows(), count}, {part.Values().begin(), part.Values().end()}};
}

}  // namespace

Model SplitContextConvolutions(Model model) {
  const Graph old = std::exchange(model.graph, {});
  std::vector<Value> places;
  for (const Node& node : old.Nodes()) {
    const bool splits = ReadsFramesAndVector(old, node);
    std::vector<Value> inputs = splits ? old.Nodes()[node.inputs[0]].inputs : node.inputs;
    for (Value& input : inputs) input = places[input];
    if (!splits) {
      places.push_back(model.graph.Add(node.name, node.operation, inputs));
      continue;
    }
    Tensor& weight = model.tensors.at(node.name + ".weight");
    const int64_t of_frames = model.graph.ShapeOf(inputs[0]).channels;
    const std::string name = node.name + ".of_vector";
    model.tensors[name + ".weight"] = Columns(weight, of_frames, weight.shape[1] - of_frames);
    weight = Columns(weight, 0, of_frames);
    const Value vector = model.graph.Add(
        name, op::Linear{.channels = static_cast<int>(node.shape.channels), .bias = false}, {inputs[1]});
    places.push_back(model.graph.Add({}, op::Add{}, {model.graph.Add(node.name, node.operation, {inputs[0]}), vector}));
  }
  model.graph.AddPosition(old.DefaultPosition(), places[old.Position({})]);
  model.graph.SetOutputs(old.DefaultPosition(), old.DefaultPosition());
  return model;
}

std::vector<Stage> Fuse(const Model& model, const std::function<bool(const Node&)>& takes_formula) {
  return Fuser(model).Run(takes_formula);
}

}  // namespace timbre::engine
