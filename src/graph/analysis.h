// Parts of a network, found from its structure, that training treats specially.
#pragma once

#include <map>

#include "graph/graph.h"

namespace timbre {

// The last value with a time axis that is pooled on the way to `output`. Throws if there is none.
Value PooledFrames(const Graph& graph, Value output);

// For each addition of a value to something computed from it, which input is that branch: 0 or 1.
std::map<Value, int> ResidualBranches(const Graph& graph);

}  // namespace timbre
