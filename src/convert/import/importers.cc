#include "convert/import/importers.h"

namespace timbre {

void ForeignNetwork::SetAll(std::string_view settings) {
  for (const std::string_view setting : Split(settings))
    keys.push_back(ParseAssignment(setting, toolkit + "'s settings"));
}

void ForeignNetwork::SetBlocks(const ForeignWeights& weights) {
  std::vector<std::string> blocks;
  while (const int count = weights.Count(Format("layer{}.", blocks.size() + 1), ".conv1.weight"))
    blocks.push_back(std::to_string(count));
  Set("blocks", Join(blocks, ","));
}

}  // namespace timbre
