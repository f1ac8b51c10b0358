#include "graph/operation_record.h"

#include <algorithm>
#include <cmath>

namespace timbre::op {

Indices Record::SourceChannels(const Inputs& in, const Shape& out, int64_t channel) {
  Indices sources;
  for (int64_t first = 0; const Shape& input : in) {
    if (input.channels == out.channels) sources.push_back(first + channel);
    first += input.channels;
  }
  return sources;
}

Parameters WeightAndBias(const std::vector<int64_t>& shape, bool bias) {
  double fan_in = 1;
  for (size_t i = 1; i < shape.size(); ++i) fan_in *= static_cast<double>(shape[i]);
  const auto spread = static_cast<float>(1 / std::sqrt(fan_in));
  Parameters specs = {{.name = "weight", .shape = shape, .spread = spread}};
  if (bias) specs.push_back({.name = "bias", .shape = {shape[0]}, .spread = spread});
  return specs;
}

Parameters ScaleAndShift(int64_t channels) {
  return {{.name = "weight", .shape = {channels}, .fill = 1}, {.name = "bias", .shape = {channels}}};
}

int CountKept(const ChannelMask& mask, int64_t count) {
  return static_cast<int>(std::count(mask.begin(), mask.begin() + std::min(count, std::ssize(mask)), true));
}

}  // namespace timbre::op
