#pragma once

#include <vector>

#include "convert/transforms/channel_map.h"
#include "graph/model.h"

namespace timbre {

// Scores each unit for pruning: its share of the variance of the layers that read it, summed over those layers. No
// audio is needed: batch norm gives each channel's mean and variance, and channels are assumed normal and independent.
std::vector<double> ImportanceOfUnits(const Model& model, const ChannelMap& map);

}  // namespace timbre
