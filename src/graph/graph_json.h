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
// The operation of that name, with its members' defaults.
std::optional<Operation> OperationNamed(std::string_view name);
// Adds each member as an option, with '-' for '_'.
void RegisterMembers(Operation& operation, Options& options);

}  // namespace timbre
