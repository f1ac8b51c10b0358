#pragma once

#include <ATen/core/Tensor.h>

#include <memory>
#include <vector>

#include "dist/ranks.h"

namespace timbre {

// Sums contiguous tensors over several ranks, in place: with NCCL between GPUs, and otherwise with MPI.
class TensorAdder {
 public:
  TensorAdder(const Ranks& ranks, at::Device device);

  // The tensor must be left alone until Finish.
  void Start(const at::Tensor& tensor);
  void Advance() { adder_->Advance(); }
  void Finish();

  // Finishes all earlier sums too.
  at::Tensor Sum(const at::Tensor& tensor);

  // Waits for the device, whose sums may be held up by other ranks, under the ranks' timeout.
  void AwaitDevice() const;

  // "MPI" or "NCCL".
  const char* Carrier() const { return nccl_ ? "NCCL" : "MPI"; }

 private:
  Transport& transport_;
  at::Device device_;
  std::unique_ptr<Adder> nccl_;
  Adder* adder_;
  std::vector<std::pair<at::Tensor, at::Tensor>> under_way_;  // Each tensor, and the memory that is summed for it.
};

}  // namespace timbre
