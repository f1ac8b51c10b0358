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

// The time that a model takes to embed one utterance on one CPU core.
struct Latency {
  double network_ms = 0;
  double total_ms = 0;  // Includes feature extraction.
};

// Returns the fastest of many runs, since other work can only add time. Models take turns, so all meet the same load.
std::vector<Latency> MeasureLatency(const std::vector<const Model*>& models, const LatencyOptions& options,
                                    double seconds_each = 0.3);

// Returns the text that nnet-time prints.
std::string DescribeLatency(const std::vector<std::string>& names, const LatencyOptions& options);

}  // namespace timbre
