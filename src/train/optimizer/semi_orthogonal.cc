#include "train/optimizer/semi_orthogonal.h"

#include <ATen/TensorOperators.h>
#include <c10/core/GradMode.h>

namespace timbre {

// The floating case of Povey et al. 2018: with P = M M' and a = tr(P P) / tr(P), M -= (P - a I) M / (2 a).
// That converges only while no eigenvalue of P is far above a, so the step shrinks with the largest row sum, which
// bounds them.
void KeepSemiOrthogonal(const Graph& graph, const TorchTensors& tensors, const TensorRoles& roles) {
  const c10::NoGradGuard no_gradients;
  for (const Node& node : graph.Nodes()) {
    const auto* conv = node.As<op::Conv>();
    if (conv == nullptr || !conv->semi_orthogonal || !roles.trained.contains(node.name + ".weight")) continue;
    const at::Tensor& weight = tensors.at(node.name + ".weight");
    const at::Tensor rows = weight.flatten(1);
    const at::Tensor products = rows.mm(rows.t());
    const at::Tensor scale = products.square().sum() / products.trace().clamp_min(1e-20);
    const at::Tensor bound = products.abs().sum(1).max().clamp_min(1e-20);
    weight.sub_(((products.mm(rows) - scale * rows) / (2 * bound)).view_as(weight));
  }
}

}  // namespace timbre
