#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "graph/model.h"
#include "nnet/placement.h"

namespace timbre {

class TensorAdder;

using TorchTensors = std::map<std::string, at::Tensor>;

// What training does differently from inference, beyond using the batch's statistics.
struct TrainingMode {
  std::set<Value> frozen_norms;  // These use their stored statistics, and leave them as they are.
  double dropout = 0;            // On the input of each layer with weights after the pooling.
  double layer_drop = 0;         // The chance that an item skips a residual branch (Huang et al. 2016).
  bool fuse = true;
  TensorAdder* norm_adder = nullptr;  // If not null, batch normalisation sees the chunks of all ranks.
};

// A graph with its weights on a device, run by LibTorch.
class Network {
 public:
  Network(const Model& model, const Placement& placement);

  // features [batch, time, dim] -> `output` in fp32: [batch, channels], or [batch, time, channels * frequencies].
  // `lengths` are the items' own frames; none means that all are full.
  at::Tensor Forward(const at::Tensor& features, const std::vector<int64_t>& lengths, Value output) const;

  // The same for several outputs. All items are full, since padding would enter the batch's statistics.
  std::vector<at::Tensor> ForwardInTraining(const at::Tensor& features, const std::vector<Value>& outputs,
                                            const TrainingMode& mode) const;

  void Select(Value choice, int branch) { graph_.Select(choice, branch); }

  // Rounds the weights to the placement's precision once, instead of in each Forward. Ends training.
  void PrepareForInference();

  // A network that shares the memory of these weights, but not their gradients.
  Network DetachedCopy() const;

  // The graph's tensors by name, without the classifier. They share their memory with the network.
  const TorchTensors& Tensors() const { return tensors_; }

 private:
  Graph graph_;
  Placement placement_;
  TorchTensors tensors_;
};

}  // namespace timbre
