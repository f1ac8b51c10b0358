#include "train/optimizer/gradient_buckets.h"

#include <ATen/ops/empty.h>
#include <ATen/ops/empty_like.h>
#include <c10/core/GradMode.h>

namespace timbre {

namespace {

// The parameters that every step uses on every rank, roughly in the order in which the backward pass reaches them.
std::vector<std::string> InBackwardOrder(const Graph& graph) {
  const std::vector<int> uses = graph.CountUses({graph.Position(graph.TrainingPosition())});
  std::vector<std::string> names = {kClassifierWeight};
  for (Value value = static_cast<Value>(uses.size()) - 1; value >= 0; --value) {
    if (uses[value] == 0) continue;
    for (const char* name : {".weight", ".bias"}) names.push_back(graph.Nodes()[value].name + name);
  }
  return names;
}

}  // namespace

GradientBuckets::GradientBuckets(const Graph& graph, const TorchTensors& tensors, const TensorRoles& roles,
                                 const ParallelOptions& options, const Ranks& ranks, TensorAllReducer& reducer)
    : ranks_(ranks),
      reducer_(reducer),
      sent_type_(std::array{at::kFloat, at::kHalf, at::kBFloat16}[static_cast<size_t>(options.compression)]) {
  std::map<std::string, Hyperparameters> left = roles.trained;
  std::vector<at::Tensor> parameters;
  double megabytes = 0;
  for (const std::string& name : InBackwardOrder(graph)) {
    if (left.erase(name) == 0) continue;
    megabytes += 1e-6 * parameters.emplace_back(tensors.at(name)).nbytes();
    if (megabytes < options.bucket_megabytes) continue;
    AddBucket(std::exchange(parameters, {}), /*waits_for_end=*/false);
    megabytes = 0;
  }
  // Whether a head has a gradient depends on a rank's data, so the last bucket is sent only after the backward pass.
  for (const auto& [name, hyperparameters] : left) parameters.push_back(tensors.at(name));
  if (!parameters.empty()) AddBucket(parameters, /*waits_for_end=*/true);
}

void GradientBuckets::AddBucket(const std::vector<at::Tensor>& parameters, bool waits_for_end) {
  int64_t size = 0;
  for (const at::Tensor& parameter : parameters) size += parameter.numel();
  const at::Tensor values = at::empty({size}, parameters[0].options());
  for (int64_t first = 0; const at::Tensor& parameter : parameters) {
    parameter.register_hook([this, slot = slots_.size()](const at::Tensor& gradient) { OnGradient(slot, gradient); });
    slots_.push_back({parameter, values.narrow(0, first, parameter.numel()).view_as(parameter), buckets_.size()});
    first += parameter.numel();
  }
  buckets_.push_back({.values = values,
                      .sent = sent_type_ == at::kFloat ? values : at::empty_like(values, sent_type_),
                      .slots = static_cast<int>(parameters.size()),
                      .waits_for_end = waits_for_end});
}

void GradientBuckets::Begin() {
  for (Bucket& bucket : buckets_) bucket.missing = bucket.slots;
  ranks_with_gradient_.assign(slots_.size(), 0);
  next_ = 0;
  begun_ = true;
}

// Autograd calls this before it adds `gradient` to the gradient accumulated from the step's earlier parts.
void GradientBuckets::OnGradient(size_t slot, const at::Tensor& gradient) {
  if (!begun_ || !gradient.defined()) return;
  const auto& [parameter, sum, bucket] = slots_[slot];
  sum.copy_(gradient);
  if (parameter.grad().defined()) sum.add_(parameter.grad());
  ranks_with_gradient_[slot] = 1;
  --buckets_[bucket].missing;
  while (next_ < buckets_.size() && buckets_[next_].missing == 0 && !buckets_[next_].waits_for_end) SendNext();
  reducer_.Advance();
}

void GradientBuckets::SendNext() {
  const Bucket& bucket = buckets_[next_++];
  if (sent_type_ != at::kFloat) bucket.sent.copy_(bucket.values);
  reducer_.Start(bucket.sent);
}

void GradientBuckets::Finish() {
  const c10::NoGradGuard no_gradients;
  begun_ = false;
  for (size_t slot = 0; slot < slots_.size(); ++slot) {
    if (ranks_with_gradient_[slot] > 0) continue;
    const at::Tensor& earlier = slots_[slot].parameter.grad();
    ranks_with_gradient_[slot] = earlier.defined() ? 1 : 0;
    earlier.defined() ? slots_[slot].sum.copy_(earlier) : slots_[slot].sum.zero_();
  }
  while (next_ < buckets_.size()) SendNext();
  reducer_.Finish();
  ranks_.Sum(ranks_with_gradient_);
  for (const Bucket& bucket : buckets_) {
    if (sent_type_ != at::kFloat) bucket.values.copy_(bucket.sent);
  }
  for (size_t slot = 0; slot < slots_.size(); ++slot)
    slots_[slot].parameter.mutable_grad() = ranks_with_gradient_[slot] > 0 ? slots_[slot].sum : at::Tensor();
}

int64_t GradientBuckets::BytesPerStep() const {
  int64_t bytes = 0;
  for (const Bucket& bucket : buckets_) bytes += static_cast<int64_t>(bucket.sent.nbytes());
  return bytes;
}

}  // namespace timbre
