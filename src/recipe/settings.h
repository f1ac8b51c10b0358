// All that a recipe's run.sh needs to know of its command line, its config and its work directory.
#pragma once

#include <string>
#include <vector>

#include "base/options.h"

namespace timbre::recipe {

// What differs between recipes. Files are named from the recipe's directory.
struct RecipeTraits {
  std::string name;
  std::vector<std::string> keys;
  std::string defaults;
  std::string defaults_with_model;
  std::string defaults_without_corpus;
  std::vector<std::string> key_options;

  void Register(Options& options);
};

// Assignments for bash. `words` are run.sh's own arguments. Changes nothing.
std::string DescribeSettings(const RecipeTraits& traits, const std::string& recipe_dir,
                             const std::vector<std::string>& words);

// Makes the work directory remember them, and copies --model into it.
void RememberSettings(const RecipeTraits& traits, const std::string& recipe_dir, const std::vector<std::string>& words);

}  // namespace timbre::recipe
