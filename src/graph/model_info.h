// Describes a model, its layers and its cost as text, for nnet-info.
#pragma once

#include <string>

#include "graph/model.h"

namespace timbre {

// What nnet-info prints: "name: value" lines, or one JSON object.
std::string DescribeModel(const Model& model, bool as_json);

// Lists each operation with its output shape, parameter count and cost, as a table or as one JSON object.
std::string DescribeLayers(const Model& model, bool as_json);

// The multiply-adds needed to compute the default position, for each second of audio.
int64_t MultiplyAddsPerSecond(const Model& model);

// A line for each tensor: its name and shape.
std::string DescribeTensors(const Model& model);

}  // namespace timbre
