// Facts about a network that follow from the structure of its graph.
#pragma once

#include <map>

#include "graph/graph.h"

namespace timbre {

// The last value with a time axis that is pooled on the way to `output`. Throws if there is none.
Value PooledFrames(const Graph& graph, Value output);

// The last position that keeps its time axis, which is the one that training fits to frame targets.
std::optional<Value> FrameOutput(const Graph& graph);

// For a value with a time axis, the input frame at the middle of what its first frame reads. It may be a half.
double FirstFrameCentre(const Graph& graph, Value value);

// For each addition of a value to something computed from it, which input is that branch: 0 or 1.
std::map<Value, int> ResidualBranches(const Graph& graph);

}  // namespace timbre
