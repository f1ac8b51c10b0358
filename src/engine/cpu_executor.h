#pragma once

#include <memory>
#include <mutex>

#include "engine/program.h"

namespace timbre::engine {

// Runs a model on the CPU with the engine. Each utterance is computed alone, so no result depends on its batch.
class CpuExecutor : public Executor {
 public:
  // Takes a folded model. Throws for kInt8 without calibration.
  CpuExecutor(Model model, Precision precision, bool use_onednn, const Kernels& kernels, int packing_threads = 1);

  Matrix Run(std::span<const Matrix* const> features, int num_threads) const override;
  bool OnGpu() const override { return false; }
  std::string Describe() const override;

  const Program& Plan() const { return program_; }

 private:
  std::unique_ptr<Workspace> TakeWorkspace() const;

  Program program_;
  mutable std::mutex mutex_;
  mutable std::vector<std::unique_ptr<Workspace>> idle_;
};

}  // namespace timbre::engine
