// From a recipe's config to the options of its tools.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "recipe/recipe_config.h"
#include "recipe/run_options.h"

namespace timbre::recipe {

// The options for each group of keys, and under "channel", "split" and "front-end" those that other keys give.
// `start_model` is empty if there is none. The tools check their options now, and not after hours of earlier stages.
std::map<std::string, std::vector<std::string>> ToolOptions(const RecipeConfig& config, const RunOptions& run,
                                                            const std::string& start_model);

// Whether training uses a folder of this `kind`, "musan" or "rirs". A config may give one, or turn it off.
bool TrainsWith(const std::string& kind, const RecipeConfig& config, const RunOptions& run);

// Whether deploy.mdl is to have LDA, PLDA or a cohort, which are fitted on the training speakers.
bool DeploysBackend(const RecipeConfig& config);

// Whether stage 4 scales embeddings to one length.
bool ScalesEmbeddings(const RecipeConfig& config);

}  // namespace timbre::recipe
