#pragma once

#include <string>

#include "graph/model.h"

namespace timbre {

// What nnet-info prints: "name: value" lines, or one JSON object.
std::string DescribeModel(const Model& model, bool as_json);

// A line for each tensor: its name and shape.
std::string DescribeTensors(const Model& model);

}  // namespace timbre
