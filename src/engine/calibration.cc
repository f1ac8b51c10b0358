#include "engine/calibration.h"

#include <algorithm>

#include "engine/program.h"

namespace timbre::engine {

namespace {

// Accumulates the minimum, maximum and mean of each channel of an fp32 value.
class Ranges {
 public:
  void Add(const View& view) {
    lowest_.resize(view.channels);
    highest_.resize(view.channels);
    sums_.resize(view.channels);
    for (int64_t time = 0; time < view.frames; ++time) {
      for (int64_t frequency = 0; frequency < view.frequencies; ++frequency, ++count_) {
        const auto* values = reinterpret_cast<const float*>(view.At(time, frequency));
        for (int64_t i = 0; i < view.channels; ++i) {
          lowest_[i] = std::min(lowest_[i], values[i]);
          highest_[i] = std::max(highest_[i], values[i]);
          sums_[i] += values[i];
        }
      }
    }
  }

  Tensor AsTensor() const {
    Tensor tensor{{3, std::ssize(sums_)}, lowest_};
    tensor.values.insert(tensor.values.end(), highest_.begin(), highest_.end());
    for (const double sum : sums_) tensor.values.push_back(static_cast<float>(sum / count_));
    return tensor;
  }

 private:
  Vector lowest_;
  Vector highest_;
  std::vector<double> sums_;
  int64_t count_ = 0;
};

}  // namespace

TensorMap Calibrate(Model model, std::span<const Matrix> features, const Kernels& kernels) {
  const Program program(std::move(model), {.kernels = &kernels, .calibrating = true});
  Workspace space;
  std::map<std::string, Ranges> ranges;
  for (const Matrix& utterance : features) {
    program.MemoryLayout().SetViews(utterance, space);
    for (size_t i = 0; const Stage& stage : program.Stages()) {
      const Node* node = stage.node < 0 ? nullptr : &program.Network().Nodes()[stage.node];
      if (node != nullptr && program.CanQuantize(*node)) ranges[node->name].Add(space.views[stage.inputs[0]]);
      program.RunStage(i++, space, 0, space.views[stage.output].frames);
    }
  }
  TensorMap calibration;
  for (const auto& [name, seen] : ranges) calibration[name] = seen.AsTensor();
  return calibration;
}

}  // namespace timbre::engine
