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

  Matrix Run(std::span<const Matrix* const> features, int num_threads) const override {
    return Start(features, num_threads)();
  }

  // cuDNN keeps its plans for each thread, so only padding is done here, and the rest on the thread that drives the
  // GPU.
  std::function<Matrix()> Start(std::span<const Matrix* const> features, int /*num_threads*/) const override {
    std::vector<int64_t> lengths(features.size());
    std::ranges::transform(features, lengths.begin(), &Matrix::Rows);
    const auto [shortest, longest] = std::ranges::minmax(lengths);
    // Items of equal length are sliding windows. Their length will recur, and without padding they need no masks.
    const int64_t frames = OnGpu() && (lengths.size() == 1 || shortest < longest) ? BucketLength(longest) : longest;
    const int64_t size = frames * features[0]->Cols();
    const at::Tensor padded =
        WithTorchErrors([&] { return placement_.NewHostTensor({std::ssize(lengths), frames, features[0]->Cols()}); });
    for (float* row = padded.data_ptr<float>(); const Matrix* item : features) {
      std::fill(std::ranges::copy(item->Values(), row).out, row + size, 0);
      row += size;
    }
    if (OnGpu()) return [this, padded, lengths] { return RunPadded(padded, lengths); };
    return [rows = RunPadded(padded, lengths)] { return rows; };
  }

  bool OnGpu() const override { return !placement_.device.is_cpu(); }
  std::string Describe() const override { return placement_.Describe(); }

 private:
  Matrix RunPadded(const at::Tensor& padded, const std::vector<int64_t>& lengths) const {
    Vector values;
    WithTorchErrors([&] {
      at::init_num_threads();
      const c10::InferenceMode inference;
      limit_.InParts<c10::OutOfMemoryError>(padded.size(0), padded.size(1), [&](int64_t first, int64_t count) {
        std::vector own(lengths.begin() + first, lengths.begin() + first + count);
        if (std::ranges::min(own) == padded.size(1)) own.clear();
        const Tensor rows =
            ToHost(network_.Forward(placement_.HostToDevice(padded.narrow(0, first, count)), own, output_));
        for (int64_t i = 0; i < count; ++i) {
          const int64_t own_frames = shape_.has_time ? shape_.time.Length(lengths[first + i]) : 1;
          std::copy_n(&rows.values[i * std::ssize(rows.values) / count], own_frames * shape_.channels,
                      std::back_inserter(values));
        }
      });
    });
    const int64_t rows = std::ssize(values) / shape_.channels;
    return {rows, shape_.channels, std::move(values)};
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
