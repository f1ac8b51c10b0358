// Weight-sharing architecture search: which branches and weights of a supernet each training step updates.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "graph/graph.h"

namespace timbre {

// The branch to take at each sampled choice.
using Path = std::map<Value, int>;

// The paths whose gradients are summed in one step. There are as many as the widest choice has branches, and branches
// take turns in random order (FairNAS, Chu et al. 2021). They depend only on the seed and the step, so all ranks agree.
// A graph with no sampled choice has one path, which is empty.
std::vector<Path> FairPaths(const Graph& graph, int64_t seed, int64_t step);

// The names of the weights of the searched Mix nodes. If there are any, they train in the odd steps and all other
// weights in the even steps, each on its own half of the utterances (first-order DARTS, Liu et al. 2019).
std::set<std::string> ArchitectureWeights(const Graph& graph);

}  // namespace timbre
