#include "graph/weight_sharing.h"

#include <numeric>

#include "base/random.h"

namespace timbre {

std::vector<Path> FairPaths(const Graph& graph, int64_t seed, int64_t step) {
  std::map<Value, int64_t> widths;
  int64_t count = 1;
  for (Value value = 0; const Node& node : graph.Nodes()) {
    const auto* choice = node.As<op::Choice>();
    if (choice != nullptr && choice->sampled) count = std::max(count, widths[value] = std::ssize(node.inputs));
    ++value;
  }
  std::vector<Path> paths(count);
  for (const auto& [value, width] : widths) {
    for (int64_t i = 0; i < count; ++i) {
      const auto [round, place] = std::div(step * count + i, width);
      std::vector<int> order(width);
      std::iota(order.begin(), order.end(), 0);
      Random(seed, "path", value, round).Shuffle(order);
      paths[i][value] = order[place];
    }
  }
  return paths;
}

std::set<std::string> ArchitectureWeights(const Graph& graph) {
  std::set<std::string> names;
  for (const Node& node : graph.Nodes()) {
    const auto* mix = node.As<op::Mix>();
    if (mix != nullptr && mix->searched) names.insert(node.name + ".weight");
  }
  return names;
}

}  // namespace timbre
