#include "nnet/loss.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/cross_entropy_loss.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/where.h>

#include <cmath>

namespace timbre {

namespace {

// The floors here and below keep gradients finite where a square root meets 0.
at::Tensor UnitRows(const at::Tensor& rows) {
  return rows * rows.square().sum(1, /*keepdim=*/true).clamp_min(1e-12).rsqrt();
}

// cos(angle + margin) (Deng et al. 2019). Past pi it would rise again, so there it goes on falling with the
// cosine instead, as WeSpeaker's does.
at::Tensor AddAngle(const at::Tensor& cosine, double margin) {
  const at::Tensor sine = (1 - cosine.square()).clamp_min(1e-7).sqrt();
  return at::where(cosine > -std::cos(margin), cosine * std::cos(margin) - sine * std::sin(margin),
                   cosine - (1 - std::cos(margin)));
}

}  // namespace

LossResult ComputeLoss(const LossOptions& options, const at::Tensor& embeddings, const at::Tensor& classifier,
                       const at::Tensor& labels, double margin) {
  const bool angular = options.type == LossType::kAam;
  at::Tensor logits =
      angular ? at::linear(UnitRows(embeddings), UnitRows(classifier)) : at::linear(embeddings, classifier);
  const at::Tensor num_correct = logits.argmax(1).eq(labels).sum();
  if (angular) {
    const at::Tensor targets = labels.unsqueeze(1);
    logits = logits.scatter(1, targets, AddAngle(logits.gather(1, targets), margin)) * options.scale;
  }
  return {at::cross_entropy_loss(logits, labels), num_correct};
}

}  // namespace timbre
