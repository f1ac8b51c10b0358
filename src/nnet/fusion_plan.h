#pragma once

#include <map>
#include <set>
#include <vector>

#include "graph/graph.h"

namespace timbre {

// A batch norm with the neighbouring ReLUs and residual addition that FusedNorm computes with it.
struct NormChain {
  Value norm = 0;
  Value input = 0;
  Value residual = -1;
  bool relu_before = false;
  bool relu_after = false;
};

// Decides which nodes of a graph are fused into one operation.
struct FusionPlan {
  // `uses` are from Graph::CountUses. Nodes in `unfused` join no chain.
  FusionPlan(const Graph& graph, const std::vector<int>& uses, bool use_kernels, const std::set<Value>& unfused);

  // Nodes that are computed as part of a later node: all but the last of a NormChain; a Softmax that only weights
  // pooling; and a Concat of frames and a vector into a 1x1 Conv, which then multiplies the vector only once.
  std::set<Value> absorbed;
  // Keyed by the last node of each chain.
  std::map<Value, NormChain> norms;
};

}  // namespace timbre
