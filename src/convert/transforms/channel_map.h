// Which channels of a network can be removed, and only together.
#pragma once

#include <string>
#include <vector>

#include "graph/graph.h"

namespace timbre {

// Channels that stand or fall together make a unit: a convolution's output, what normalisation, activations and pooling
// make of it, and whatever is added to it or multiplied with it. Units that occur in the same values make a group, so
// every value keeps a channel as long as every group keeps a unit.
struct ChannelGroup {
  std::vector<int> units;
  std::vector<std::string> layers;  // Whose outputs they are.
  std::string kept_whole_for;       // If none can go, the reason.
};

struct ChannelMap {
  static ChannelMap Of(const Graph& graph);

  std::vector<std::vector<int>> units;  // For each value, the unit of each channel.
  std::vector<ChannelGroup> groups;
  int num_units = 0;
};

// A line for each group: its size, its layers, and why it is kept whole if it is.
std::string DescribeGroups(const ChannelMap& map);

}  // namespace timbre
