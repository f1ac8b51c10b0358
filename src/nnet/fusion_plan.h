#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "graph/graph.h"

namespace timbre {

// A batch normalisation with the operations around it that FusedNorm takes along.
struct NormChain {
  Value norm = 0;
  Value input = 0;
  Value residual = -1;
  bool relu_before = false;
  bool relu_after = false;
};

// Which nodes of a graph are computed together.
struct FusionPlan {
  // `uses` are from Graph::CountUses. Nodes in `apart` join no chain.
  FusionPlan(const Graph& graph, const std::vector<int>& uses, bool use_kernels, const std::set<Value>& apart);

  // Nodes that a later one computes from their inputs: all but the last of a NormChain; a Softmax that only weights
  // pooling; and a Concat of frames and a vector into a 1x1 Conv, which then multiplies the vector only once.
  std::set<Value> absorbed;
  // By their last node.
  std::map<Value, NormChain> norms;
};

}  // namespace timbre
