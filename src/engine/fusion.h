#pragma once

#include <functional>
#include <optional>

#include "engine/step.h"
#include "graph/model.h"

namespace timbre::engine {

template <class Op, class... Ops>
inline constexpr bool kIsOneOf = (std::is_same_v<Op, Ops> || ...);
// The operations that Fuse makes part of a Formula, and that therefore need no step of their own.
template <class Op>
inline constexpr bool kJoinsFormula = kIsOneOf<Op, op::BatchNorm, op::Scale, op::Activation, op::Add, op::Multiply>;

// Turns a 1x1 convolution of frames joined to a vector, as in attentive pooling, into the sum of one of the frames
// and one of the vector. Takes a folded model.
Model SplitJoinedVectors(Model model);

// The stages of a folded model, in the order in which they run. Pointwise nodes join the convolution before them
// or one another, and what is left joins the convolution after it if `takes_formula` says so of that node.
std::vector<Stage> Fuse(const Model& model, const std::function<bool(const Node&)>& takes_formula);

}  // namespace timbre::engine
