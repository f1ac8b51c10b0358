// A convolution for CPU training whose result and input gradient come from the CPU engine, by Winograd's method. That
// takes half the multiplications of LibTorch's, which still computes the gradient of the weights.
#pragma once

#include <ATen/core/Tensor.h>

#include "graph/operations.h"

namespace timbre {

bool SuitsWinograd(const op::Conv& conv, const Shape& input);

// Tensors are in fp32. `x` is [batch, channels, frequency, time], and `weight` has four axes. `bias` may be undefined.
at::Tensor WinogradConv(const op::Conv& conv, const at::Tensor& x, const at::Tensor& weight, const at::Tensor& bias);

}  // namespace timbre
