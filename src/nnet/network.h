#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "graph/model.h"
#include "nnet/placement.h"

namespace timbre {

class TensorAllReducer;

using TorchTensors = std::map<std::string, at::Tensor>;

// How a training pass differs from inference, beyond using the batch's statistics.
struct TrainingMode {
  std::set<Value> frozen_norms;  // Batch norms that use their running statistics without updating them.
  double dropout = 0;            // Applied to the input of each layer with weights after the pooling.
  double layer_drop = 0;         // The chance that an item skips a residual branch (Huang et al. 2016).
  bool fuse = true;
  TensorAllReducer* norm_reducer = nullptr;  // If not null, batch norm is synchronised over all ranks.
};

// A graph with its weights on a device, run by LibTorch.
class Network {
 public:
  Network(const Model& model, const Placement& placement);

  // features [batch, time, dim] -> `output` in fp32: [batch, channels], or [batch, time, channels * frequencies].
  // `lengths` are the items' frame counts; empty means that no item is padded.
  at::Tensor Forward(const at::Tensor& features, const std::vector<int64_t>& lengths, Value output) const;

  // Like Forward, for several outputs. No item may be padded, since padding would enter the batch's statistics.
  std::vector<at::Tensor> ForwardInTraining(const at::Tensor& features, const std::vector<Value>& outputs,
                                            const TrainingMode& mode) const;

  void Select(Value choice, int branch) { graph_.Select(choice, branch); }

  // Rounds the weights to the placement's precision once, instead of in each Forward. No training may follow.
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
