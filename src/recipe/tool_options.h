// Turns a recipe's config into the command-line options of its tools.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "recipe/recipe_config.h"
#include "recipe/run_options.h"

namespace timbre::recipe {

// The options for each group of keys, plus the derived groups "channel", "split" and "front-end". `start_model` may be
// empty. Runs the tools to check their options now, not after hours of earlier stages.
std::map<std::string, std::vector<std::string>> ToolOptions(const RecipeConfig& config, const RunOptions& run,
                                                            const std::string& start_model);

// Whether training uses a folder of this `kind`, "musan" or "rirs". A config may give one, or turn it off.
bool TrainsWith(const std::string& kind, const RecipeConfig& config, const RunOptions& run);

// Whether deploy.mdl is to have LDA, PLDA or a cohort, which are fitted on the training speakers.
bool DeploysBackend(const RecipeConfig& config);

// Whether stage 4 length-normalises the embeddings.
bool ScalesEmbeddings(const RecipeConfig& config);

}  // namespace timbre::recipe
