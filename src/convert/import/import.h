#pragma once

#include <string>

#include "graph/model.h"

namespace timbre {

// What every tool reads a model with. `name` is an rxfilename, a folder or a remote name, and holds a model of ours
// or one that can be imported.
Model LoadModel(const std::string& name);
// The same without reading the classifier, for inference.
Model LoadNetwork(const std::string& name);

// For weights that come with no description: their names are those of the network that `config` makes.
Model ImportWithConfig(const std::string& name, const std::string& config);

}  // namespace timbre
