#include "train/optimizer/optimizer.h"

#include "nnet/placement.h"
#include "support/sandbox.h"

namespace timbre {
namespace {

// Two steps at the rate 0.1 on the loss w^2 / 2, whose gradient is w, from w = 1.
double AfterTwoSteps(const OptimizerOptions& options) {
  const at::Tensor weight = Placement({Device::kCpu, Precision::kFp32}).ToDevice(Vector{1}, {1});
  Optimizer optimizer(options, {{"w", weight}}, {.trained = {{"w", {options.weight_decay}}}});
  for (int step = 0; step < 2; ++step) {
    weight.square().sum().div(2).backward();
    optimizer.Step(step, 0.1, optimizer.UnscaleGradients(1).item<double>());
    optimizer.ClearGradients();
  }
  return ToHost(weight).values[0];
}

TEST(Optimizer, SgdFollowsItsFormula) {
  for (const bool nesterov : {false, true}) {
    double weight = 1;
    double momentum = 0;
    for (int step = 0; step < 2; ++step) {
      const double gradient = weight + 0.01 * weight;
      momentum = 0.9 * momentum + gradient;
      weight -= 0.1 * (nesterov ? gradient + 0.9 * momentum : momentum);
    }
    EXPECT_NEAR(AfterTwoSteps({.type = OptimizerType::kSgd, .weight_decay = 0.01, .nesterov = nesterov}), weight, 1e-6);
  }
  EXPECT_NEAR(AfterTwoSteps({.type = OptimizerType::kSgd, .weight_decay = 0, .momentum = 0}), 0.81, 1e-6);
}

TEST(Optimizer, AdamWFollowsItsFormula) {
  double weight = 1;
  double mean = 0;
  double square = 0;
  for (int step = 1; step <= 2; ++step) {
    mean = 0.9 * mean + 0.1 * weight;
    square = 0.999 * square + 0.001 * weight * weight;
    weight = weight * (1 - 0.1 * 0.05) -
             0.1 * mean / (1 - std::pow(0.9, step)) / std::sqrt(square / (1 - std::pow(0.999, step)));
  }
  EXPECT_NEAR(AfterTwoSteps({}), weight, 1e-6);
}

}  // namespace
}  // namespace timbre
