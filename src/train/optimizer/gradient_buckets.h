#pragma once

#include <cstdint>
#include <vector>

#include "nnet/network.h"
#include "nnet/tensor_all_reducer.h"
#include "train/optimizer/tensor_roles.h"

namespace timbre {

// Sums gradients over the ranks, a bucket at a time, while the backward pass still computes those of earlier layers.
// All ranks send the buckets in the same fixed order, and a gradient that a rank lacks counts as zeros.
class GradientBuckets {
 public:
  GradientBuckets(const Graph& graph, const TorchTensors& tensors, const TensorRoles& roles,
                  const ParallelOptions& options, const Ranks& ranks, TensorAllReducer& reducer);
  GradientBuckets(const GradientBuckets&) = delete;
  GradientBuckets& operator=(const GradientBuckets&) = delete;

  // Call this before a step's last backward pass, and Finish after it.
  void Begin();
  // Replaces each gradient by its sum over the ranks. A parameter that no rank used has no gradient.
  void Finish();

  int64_t BytesPerStep() const;

 private:
  struct Slot {
    at::Tensor parameter;
    at::Tensor sum;  // A view of the bucket.
    size_t bucket;
  };
  struct Bucket {
    at::Tensor values;
    at::Tensor sent;  // `values` itself, or a 16-bit copy if gradients are compressed.
    int slots = 0;
    int missing = 0;
    bool waits_for_end = false;
  };

  void AddBucket(const std::vector<at::Tensor>& parameters, bool waits_for_end);
  void OnGradient(size_t slot, const at::Tensor& gradient);
  void SendNext();

  const Ranks& ranks_;
  TensorAllReducer& reducer_;
  at::ScalarType sent_type_;
  std::vector<Slot> slots_;
  std::vector<Bucket> buckets_;
  std::vector<double> ranks_with_gradient_;
  size_t next_ = 0;
  bool begun_ = false;
};

}  // namespace timbre
