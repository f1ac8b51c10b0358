// Declarations for the operators that define their own backward pass.
#pragma once

#include <torch/csrc/autograd/custom_function.h>

#include <optional>

namespace timbre {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;
using OptionalTensor = std::optional<at::Tensor>;

inline OptionalTensor IfDefined(const at::Tensor& tensor) { return tensor.defined() ? tensor : OptionalTensor(); }

}  // namespace timbre
