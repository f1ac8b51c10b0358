#pragma once

#include <ATen/core/Tensor.h>

#include <memory>
#include <vector>

#include "dist/ranks.h"

namespace timbre {

// Sums contiguous tensors over several ranks, in place: with NCCL between GPUs, and otherwise with MPI.
class TensorAllReducer {
 public:
  TensorAllReducer(const Ranks& ranks, at::Device device);

  // The tensor must not be touched until Finish.
  void Start(const at::Tensor& tensor);
  void Advance() { reducer_->Advance(); }
  void Finish();

  // Returns the sum as a new tensor. Finishes all earlier sums too.
  at::Tensor Sum(const at::Tensor& tensor);

  // Waits under the ranks' timeout for the GPU, whose sums may be blocked by other ranks.
  void AwaitDevice() const;

  const char* BackendName() const { return nccl_ ? "NCCL" : "MPI"; }

 private:
  Transport& transport_;
  at::Device device_;
  std::unique_ptr<AllReducer> nccl_;
  AllReducer* reducer_;
  std::vector<std::pair<at::Tensor, at::Tensor>> pending_;  // Each tensor, and the buffer in which it is summed.
};

}  // namespace timbre
