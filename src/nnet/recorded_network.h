#pragma once

#include <map>
#include <memory>
#include <vector>

#include "nnet/network.h"

namespace timbre {

// A network's forward and backward passes in training, each recorded once as a CUDA graph and then replayed with one
// call. A recording holds the memory of a whole pass, so only the first two input shapes are recorded.
class RecordedNetwork {
 public:
  struct Recording;

  // The trainable tensors of `network` must already have requires_grad set.
  RecordedNetwork(const Network& network, Value output, TrainingMode mode);

  // Returns the embeddings, undefined if this shape has no recording. Run the backward pass before the next call.
  at::Tensor Forward(const at::Tensor& features);

 private:
  std::shared_ptr<Recording> Record(const at::Tensor& features) const;

  Network detached_;  // Shares the network's weights, but has its own gradients.
  Value output_;
  TrainingMode mode_;
  std::vector<at::Tensor> parameters_;
  std::vector<at::Tensor> detached_parameters_;
  std::map<std::vector<int64_t>, std::shared_ptr<Recording>> recordings_;
};

}  // namespace timbre
