#include "nnet/gpu_parts.h"

#include <cstdlib>

#include "base/error.h"
#include "base/text.h"

namespace timbre {

GpuParts GpuParts::FromEnvironment() {
  const char* const text = std::getenv("TIMBRE_GPU_PARTS");
  const std::string names = Lowercase(text != nullptr ? text : "");
  GpuParts parts;
  for (const std::string_view name : Split(names, ", ")) {
    bool* const part = name == "features"  ? &parts.features
                       : name == "pooling" ? &parts.pooling
                       : name == "loss"    ? &parts.loss
                       : name == "graphs"  ? &parts.graphs
                                           : nullptr;
    if (part == nullptr) throw Error("TIMBRE_GPU_PARTS takes features, pooling, loss and graphs, not {}", Quote(name));
    *part = true;
  }
  return parts;
}

}  // namespace timbre
