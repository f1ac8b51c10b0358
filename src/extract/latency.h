#pragma once

#include <string>
#include <vector>

#include "graph/executor.h"
#include "graph/model.h"

namespace timbre {

struct LatencyOptions {
  Precision precision = Precision::kAuto;
  double seconds = 4;

  void Register(Options& options);
};

// For one utterance, on one core.
struct Latency {
  double network_ms = 0;
  double total_ms = 0;  // With the features.
};

// The quickest of many runs, since other work can only add time. The models take turns, so that all meet the same load.
std::vector<Latency> MeasureLatency(const std::vector<const Model*>& models, const LatencyOptions& options,
                                    double seconds_each = 0.3);

// What nnet-time prints.
std::string DescribeLatency(const std::vector<std::string>& names, const LatencyOptions& options);

}  // namespace timbre
