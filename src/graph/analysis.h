// Facts about a network that follow from the structure of its graph.
#pragma once

#include <map>

#include "graph/graph.h"

namespace timbre {

// The last value with a time axis that is pooled on the way to `output`. Throws if there is none.
Value PooledFrames(const Graph& graph, Value output);

// The last named output that keeps its time axis. Training fits this output to frame targets.
std::optional<Value> FrameOutput(const Graph& graph);

// The input frame at the centre of the receptive field of `value`'s first frame. It may lie between two frames.
double FirstFrameCentre(const Graph& graph, Value value);

// For each residual addition, x + f(x), which of its inputs is the branch f(x): 0 or 1.
std::map<Value, int> ResidualBranches(const Graph& graph);

}  // namespace timbre
