// Graphs and operations as text: in a model file's JSON, and as the keys of a layer in a network config.
#pragma once

#include <optional>
#include <string>

#include "base/options.h"
#include "graph/graph.h"

namespace timbre {

std::string GraphToJson(const Graph& graph);
Graph GraphFromJson(const std::string& text);

std::vector<std::string> OperationNames();
// The operation called `name`, with default settings.
std::optional<Operation> OperationNamed(std::string_view name);
// Registers each member of the operation as an option, with '-' for '_' in its name.
void RegisterMembers(Operation& operation, Options& options);

}  // namespace timbre
