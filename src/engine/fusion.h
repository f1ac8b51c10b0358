#pragma once

#include <functional>

#include "engine/step.h"
#include "graph/model.h"

namespace timbre::engine {

template <class Op, class... Ops>
inline constexpr bool kIsOneOf = (std::is_same_v<Op, Ops> || ...);
// The operations that Fuse makes part of a Formula, and that therefore need no step of their own.
template <class Op>
inline constexpr bool kJoinsFormula =
    kIsOneOf<Op, op::BatchNorm, op::Scale, op::Activation, op::Abs, op::Add, op::Multiply>;

inline bool IsPointwise(const Node& node) {
  return std::visit([]<class Op>(const Op&) { return kJoinsFormula<Op>; }, node.operation);
}

// Rewrites a 1x1 convolution of frames concatenated with a per-utterance vector, as in attentive pooling, as a
// convolution of the frames plus a linear layer on the vector. Takes a folded model.
Model SplitContextConvolutions(Model model);

// Fuses a folded model's nodes into stages, in execution order. Pointwise nodes fuse with the convolution before them
// or with each other. The rest fuse with the convolution after them, if `takes_formula` is true for that convolution.
std::vector<Stage> Fuse(const Model& model, const std::function<bool(const Node&)>& takes_formula);

}  // namespace timbre::engine
