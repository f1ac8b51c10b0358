#pragma once

#include <variant>

#include "graph/graph.h"

namespace timbre {

// Whether the node's operation is one of these.
template <class... Operations>
bool Is(const Node& node) {
  return (std::holds_alternative<Operations>(node.operation) || ...);
}

}  // namespace timbre
