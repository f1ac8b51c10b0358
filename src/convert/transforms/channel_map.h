// Finds which channels of a network can be pruned, and which must be pruned together.
#pragma once

#include <string>
#include <vector>

#include "graph/graph.h"

namespace timbre {

// A unit is a set of channels that must be pruned together: a convolution's output channel, the channels that
// normalisation, activations and pooling make from it, and any channel added to or multiplied with it. A group is the
// units that occur in the same values, so every value keeps a channel as long as every group keeps a unit.
struct ChannelGroup {
  std::vector<int> units;
  std::vector<std::string> layers;  // The layers that output these units.
  std::string kept_whole_for;       // Why no unit can be pruned; empty if they can.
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
