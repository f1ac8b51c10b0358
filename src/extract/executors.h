#pragma once

#include <memory>

#include "graph/executor.h"
#include "graph/model.h"

namespace timbre {

enum class ExecutorKind { kAuto, kEngine, kOneDnn, kLibTorch };

// Chooses the executor for a folded model. kAuto loads LibTorch only for a GPU or fp16, and oneDNN only for AMX.
std::unique_ptr<Executor> NewExecutor(Model model, const ComputeOptions& options, ExecutorKind kind, int num_threads);

// The entry point of libtimbre-torch, which is opened only when needed. The caller owns the result.
extern "C" Executor* TimbreNewTorchExecutor(const Model& model, Value output, const ComputeOptions& options);

}  // namespace timbre
