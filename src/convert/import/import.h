#pragma once

#include <string>

#include "graph/model.h"

namespace timbre {

// A model name that stands for pyannote's segmentation network.
inline constexpr std::string_view kDefaultSegmentation = "segmentation-3.0";

// Loads a Timbre model, or imports another toolkit's. `name` is an rxfilename, a folder or a remote name.
Model LoadModel(const std::string& name);
// Like LoadModel, but skips the classifier, which inference does not need.
Model LoadNetwork(const std::string& name);

// Imports weights that have no config of their own. Their tensors must be named as in the network config `config`.
Model ImportWithConfig(const std::string& name, const std::string& config);

}  // namespace timbre
