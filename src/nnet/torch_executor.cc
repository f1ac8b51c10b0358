#include <ATen/Parallel.h>
#include <c10/core/InferenceMode.h>

#include <algorithm>

#include "extract/torch_module.h"
#include "nnet/network.h"

namespace timbre {

namespace {

class TorchExecutor : public Executor {
 public:
  TorchExecutor(const Model& model, Value output, const ComputeOptions& options)
      : placement_(options), network_(model, placement_), output_(output) {
    network_.PrepareForInference();
    // Threads that each take a whole batch never wait for one another, as those within an operation do.
    at::set_num_threads(1);
  }

  Matrix Run(std::span<const Matrix* const> features) const override {
    std::vector<int64_t> lengths(features.size());
    std::ranges::transform(features, lengths.begin(), &Matrix::Rows);
    const auto [shortest, frames] = std::ranges::minmax(lengths);
    const int64_t batch = std::ssize(features);
    const int64_t dim = features[0]->Cols();
    Matrix padded(batch, frames * dim);
    for (int64_t i = 0; i < batch; ++i) std::ranges::copy(features[i]->Values(), padded.Row(i).begin());
    if (shortest == frames) lengths.clear();

    return WithTorchErrors([&, shape = std::vector{batch, frames, dim}] {
      at::init_num_threads();
      const c10::InferenceMode inference;
      Tensor rows = ToHost(network_.Forward(placement_.ToDevice(padded.Values(), shape), lengths, output_));
      return Matrix(batch, rows.shape[1], std::move(rows.values));
    });
  }

  bool OnGpu() const override { return placement_.device.is_cuda(); }
  std::string Describe() const override { return placement_.Describe(); }

 private:
  Placement placement_;
  Network network_;
  Value output_;
};

}  // namespace

Executor* TimbreNewTorchExecutor(const Model& model, Value output, const ComputeOptions& options) {
  return WithTorchErrors([&] { return new TorchExecutor(model, output, options); });
}

}  // namespace timbre
