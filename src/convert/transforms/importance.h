#pragma once

#include <vector>

#include "convert/transforms/channel_map.h"
#include "graph/model.h"

namespace timbre {

// For each unit, its share of the variance of the layers that read it, summed over those layers. It needs no audio:
// batch normalisation tells each channel's mean and variance, and channels are taken to be normal and independent.
std::vector<double> ImportanceOfUnits(const Model& model, const ChannelMap& map);

}  // namespace timbre
