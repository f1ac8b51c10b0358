#include "search/budget.h"

#include "graph/model_info.h"

namespace timbre::search {

Costs Costs::Of(const Model& model) { return {model.graph.NumParameters(), MultiplyAddsPerSecond(model)}; }

std::string Costs::Describe() const {
  return Format("{} parameters, {} multiply-adds a second{}", parameters, operations,
                latency_ms ? Format(", {:.4g} ms", *latency_ms) : "");
}

void Budget::Register(Options& options) {
  options.Add("max-parameters", &max_parameters, "Most parameters that the network may have; 0 for no limit", {0});
  options.Add("max-operations", &max_operations, "Most multiply-adds for a second of audio; 0 for no limit", {0});
  options.Add("max-latency-ms", &max_latency_ms,
              "Longest that the network may take for an utterance, on one core of this machine; 0 for no limit", {0});
  latency.Register(options);
}

double Budget::Usage(const Costs& costs) const {
  const auto share = [](auto cost, double limit) { return limit > 0 ? static_cast<double>(cost) / limit : 0; };
  return std::max({share(costs.parameters, max_parameters), share(costs.operations, max_operations),
                   share(costs.latency_ms.value_or(0), max_latency_ms)});
}

Costs Budget::CostsOf(const Model& model) const {
  Costs costs = Costs::Of(model);
  if (max_latency_ms > 0 && Allows(costs)) costs.latency_ms = LatencyOf(model);
  return costs;
}

}  // namespace timbre::search
