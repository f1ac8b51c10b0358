// Runs a command unless its work is up to date. docs/run-step.md has the rules.
#pragma once

#include <string>
#include <vector>

#include "recipe/step_options.h"

namespace timbre::recipe {

// Returns run-step's exit status. Throws if the command fails.
int RunStep(const StepOptions& options, const std::string& name, const std::vector<std::string>& command);

}  // namespace timbre::recipe
