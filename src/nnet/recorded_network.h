#pragma once

#include <map>
#include <memory>
#include <vector>

#include "nnet/network.h"

namespace timbre {

// A network's forward and backward passes in training, each recorded once as a CUDA graph and then replayed with one
// call. A recording holds the memory of a whole pass, so only the first two shapes of input get one.
class RecordedNetwork {
 public:
  struct Recording;

  // The tensors of `network` that are to be trained must be marked by now.
  RecordedNetwork(const Network& network, Value output, TrainingMode mode);

  // The embeddings, or nothing if that shape has no recording. The backward pass must come before the next call.
  at::Tensor Forward(const at::Tensor& features);

 private:
  std::shared_ptr<Recording> Record(const at::Tensor& features) const;

  Network detached_;  // On the same memory, but with gradients of its own.
  Value output_;
  TrainingMode mode_;
  std::vector<at::Tensor> parameters_;
  std::vector<at::Tensor> detached_parameters_;
  std::map<std::vector<int64_t>, std::shared_ptr<Recording>> recordings_;
};

}  // namespace timbre
