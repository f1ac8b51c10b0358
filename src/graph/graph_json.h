#pragma once

#include <string>

#include "graph/graph.h"

namespace timbre {

std::string GraphToJson(const Graph& graph);
Graph GraphFromJson(const std::string& text);

}  // namespace timbre
