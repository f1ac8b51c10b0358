// What training does for a supernet.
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

// The paths whose gradients make one step: as many as the widest choice has branches, which take turns in random order
// (FairNAS, Chu et al. 2021). They follow from the seed and the step alone, so all ranks take the same ones.
// A graph with no sampled choice has one path, which is empty.
std::vector<Path> FairPaths(const Graph& graph, int64_t seed, int64_t step);

// The weights of the searched mixes. If there are any, they learn in the odd steps and all else in the even ones, each
// from its own half of the utterances (first-order DARTS, Liu et al. 2019).
std::set<std::string> ArchitectureWeights(const Graph& graph);

}  // namespace timbre
