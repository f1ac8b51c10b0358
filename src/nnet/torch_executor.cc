#include <ATen/Parallel.h>
#include <c10/core/InferenceMode.h>

#include <algorithm>

#include "extract/executors.h"
#include "nnet/gpu_batches.h"
#include "nnet/network.h"

namespace timbre {

namespace {

class TorchExecutor : public Executor {
 public:
  TorchExecutor(const Model& model, Value output, const ComputeOptions& options)
      : placement_(options), network_(model, placement_), output_(output), shape_(model.graph.ShapeOf(output)) {
    network_.PrepareForInference();
    // One thread for each batch avoids the synchronisation that threads within an operation need.
    at::set_num_threads(1);
  }

  Matrix Run(std::span<const Matrix* const> features, int /*num_threads*/) const override {
    const int64_t longest = std::ranges::max(features, {}, &Matrix::Rows)->Rows();
    // Items of equal length are sliding windows. Their length will recur, and without padding they need no masks.
    const bool alike = features.size() > 1 && std::ranges::min(features, {}, &Matrix::Rows)->Rows() == longest;
    const int64_t frames = OnGpu() && !alike ? BucketLength(longest) : longest;
    Vector values;
    WithTorchErrors([&] {
      at::init_num_threads();
      const c10::InferenceMode inference;
      limit_.InParts<c10::OutOfMemoryError>(std::ssize(features), frames, [&](int64_t first, int64_t count) {
        const Tensor rows = RunPadded(features.subspan(first, count), frames);
        for (int64_t i = 0; i < count; ++i) {
          const int64_t own_frames = shape_.has_time ? shape_.time.Length(features[first + i]->Rows()) : 1;
          std::copy_n(&rows.values[i * std::ssize(rows.values) / count], own_frames * shape_.channels,
                      std::back_inserter(values));
        }
      });
    });
    const int64_t rows = std::ssize(values) / shape_.channels;
    return {rows, shape_.channels, std::move(values)};
  }

  bool OnGpu() const override { return placement_.device.is_cuda(); }
  std::string Describe() const override { return placement_.Describe(); }

 private:
  Tensor RunPadded(std::span<const Matrix* const> features, int64_t frames) const {
    std::vector<int64_t> lengths(features.size());
    std::ranges::transform(features, lengths.begin(), &Matrix::Rows);
    const int64_t batch = std::ssize(features);
    const int64_t dim = features[0]->Cols();
    Matrix padded(batch, frames * dim);
    for (int64_t i = 0; i < batch; ++i) std::ranges::copy(features[i]->Values(), padded.Row(i).begin());
    if (std::ranges::min(lengths) == frames) lengths.clear();
    return ToHost(network_.Forward(placement_.ToDevice(padded.Values(), {batch, frames, dim}), lengths, output_));
  }

  Placement placement_;
  Network network_;
  Value output_;
  Shape shape_;
  mutable BatchLimit limit_;
};

}  // namespace

Executor* TimbreNewTorchExecutor(const Model& model, Value output, const ComputeOptions& options) {
  return WithTorchErrors([&] { return new TorchExecutor(model, output, options); });
}

}  // namespace timbre
