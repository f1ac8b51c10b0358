// Sets a model's weights outside training: random initialisation, resizing the classifier and heads, and averaging.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "graph/model.h"

namespace timbre {

// Randomly initialises the graph and `num_classes` unnamed classes. Each tensor depends only on the seed and its name.
void InitializeWeights(Model& model, int64_t num_classes, uint64_t seed);

// Gives the classifier a row for each label, keeping rows whose label it has. Returns how many it kept.
int64_t SetLabels(Model& model, const std::vector<std::string>& labels, uint64_t seed, int sub_centers = 1);

struct HeadSpec {
  std::vector<std::string> labels;
  int64_t input_dim = 0;
};
// Gives each auxiliary head a row for each label, as SetLabels does. Heads that are not in `heads` are removed.
void SetHeads(Model& model, const std::map<std::string, HeadSpec>& heads, uint64_t seed);

// Averages the weights of models with the same graph, front end and labels. The models are read one at a time.
Model AverageModels(const std::vector<std::string>& names, const ModelReader& read = Model::Read);

}  // namespace timbre
