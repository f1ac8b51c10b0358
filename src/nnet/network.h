#pragma once

#include <map>
#include <string>
#include <vector>

#include "graph/model.h"
#include "nnet/placement.h"

namespace timbre {

using TorchTensors = std::map<std::string, at::Tensor>;

// A graph with its weights on a device, run by LibTorch.
class Network {
 public:
  Network(const Model& model, const Placement& placement);

  // features [batch, time, dim] -> [batch, channels of `output`] in fp32.
  // `lengths` are the items' own frames; none means that all are full, as they must be in training.
  at::Tensor Forward(const at::Tensor& features, const std::vector<int64_t>& lengths, Value output,
                     bool training) const;

  // Rounds the weights to the placement's precision once, instead of in each Forward. Ends training.
  void PrepareForInference();

  // The graph's tensors by name, without the classifier. They share their memory with the network.
  const TorchTensors& Tensors() const { return tensors_; }

 private:
  Graph graph_;
  Placement placement_;
  TorchTensors tensors_;
};

}  // namespace timbre
