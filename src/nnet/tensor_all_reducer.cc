#include "nnet/tensor_all_reducer.h"

#include <c10/core/Event.h>

#include "nnet/accelerator.h"

namespace timbre {

namespace {

ElementType NumberOf(at::ScalarType type) {
  switch (type) {
    case at::kDouble: return ElementType::kDouble;
    case at::kHalf: return ElementType::kHalf;
    case at::kBFloat16: return ElementType::kBFloat16;
    default: return ElementType::kFloat;
  }
}

}  // namespace

TensorAllReducer::TensorAllReducer(const Ranks& ranks, at::Device device)
    : transport_(ranks.GetTransport()),
      device_(device),
      nccl_(Accelerator::IsBuiltForGpus() ? Accelerator::For(device).NewAllReducer(transport_) : nullptr),
      reducer_(nccl_ ? nccl_.get() : &transport_) {}

void TensorAllReducer::AwaitDevice() const {
  if (!nccl_) return;
  c10::Event done(device_.type());
  done.record(c10::impl::VirtualGuardImpl(device_.type()).getStream(device_));
  transport_.Await([&] { return done.query(); });
}

void TensorAllReducer::Start(const at::Tensor& tensor) {
  const at::Tensor& memory = pending_.emplace_back(tensor, nccl_ ? tensor : tensor.cpu()).second;
  reducer_->StartSum({memory.data_ptr(), memory.numel(), NumberOf(memory.scalar_type())});
}

void TensorAllReducer::Finish() {
  reducer_->FinishSums();
  for (const auto& [tensor, memory] : pending_) {
    if (!tensor.is_same(memory)) tensor.copy_(memory);
  }
  pending_.clear();
}

at::Tensor TensorAllReducer::Sum(const at::Tensor& tensor) {
  at::Tensor sum = tensor.clone(at::MemoryFormat::Contiguous);
  Start(sum);
  Finish();
  return sum;
}

}  // namespace timbre
