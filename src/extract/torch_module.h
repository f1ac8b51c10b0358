// LibTorch takes most of a second to load, so its executor is a module that is opened only when needed.
#pragma once

#include <memory>
#include <string>

#include "graph/executor.h"
#include "graph/model.h"

namespace timbre {

// The module's one entry point. The caller owns the result.
extern "C" Executor* TimbreNewTorchExecutor(const Model& model, Value output, const ComputeOptions& options);

// Opens the module beside this library, and calls it.
std::unique_ptr<Executor> LoadTorchExecutor(const Model& model, Value output, const ComputeOptions& options);

}  // namespace timbre
