// Where a model's weights come from, other than training.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "graph/model.h"

namespace timbre {

// Fresh tensors for the graph, and for `num_classes` unnamed classes. Each depends only on the seed and its name.
void InitializeWeights(Model& model, int64_t num_classes, uint64_t seed);

// Gives the classifier a row for each label, keeping rows whose label it has. Returns how many it kept.
int64_t SetLabels(Model& model, const std::vector<std::string>& labels, uint64_t seed);

// Copies the tensors of `source` that `model` has too, and the classifier with its labels; logs the counts.
// Throws if a shape differs or nothing matches.
void CopyWeights(const Model& source, Model& model);

// Of models with the same graph, front end and labels. Holds one of them at a time.
Model AverageModels(const std::vector<std::string>& rxfilenames);

}  // namespace timbre
