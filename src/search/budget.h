#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "extract/latency.h"

namespace timbre::search {

struct Costs {
  // Counts parameters and operations, but does not measure latency.
  static Costs Of(const Model& model);

  int64_t parameters = 0;
  int64_t operations = 0;  // Multiply-adds for a second of audio.
  std::optional<double> latency_ms;

  std::string Describe() const;
};

// Limits on a network's parameters, operations and latency. 0 is no limit.
struct Budget {
  double max_parameters = 0;
  double max_operations = 0;
  double max_latency_ms = 0;
  LatencyOptions latency;

  void Register(Options& options);
  bool IsSet() const { return max_parameters + max_operations + max_latency_ms > 0; }
  double LatencyOf(const Model& model) const { return MeasureLatency({&model}, latency)[0].network_ms; }
  // The largest ratio of a cost to its limit. A latency that was not measured does not count.
  double Usage(const Costs& costs) const;
  bool Allows(const Costs& costs) const { return Usage(costs) <= 1; }
  // Measures the latency only if it has a limit and the other costs are within theirs.
  Costs CostsOf(const Model& model) const;
};

}  // namespace timbre::search
