#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "graph/weight_sharing.h"
#include "nnet/recorded_network.h"
#include "train/data/batch.h"
#include "train/objective/device_front_end.h"
#include "train/objective/distiller.h"
#include "train/objective/tally.h"
#include "train/options/train_options.h"

namespace timbre {

// A model's network, classifier and heads on a device, and the losses that they give.
class Objective {
 public:
  Objective(const Model& model, const TrainOptions& options, const Model* teacher = nullptr);

  struct Result {
    at::Tensor loss;  // The weighted sum of all losses, summed over the chunks.
    // The three members of each Tally, as doubles on the device: first the speakers', then those of each of `heads`.
    std::vector<at::Tensor> tallies;
    std::vector<std::string> heads;
  };
  // The losses of `count` chunks from `first`. `classes` are the sorted classes to score against; empty means all.
  Result Train(const Batch& batch, int64_t first, int64_t count, const TrainingMode& mode, Margins margins,
               const std::vector<int64_t>& classes);
  // Selects the supernet path for the following calls of Train.
  void SelectPath(const Path& path);

  // The loss with no margin, so that it is comparable across steps. Sets `embeddings` to those of the default position.
  // For a batch with frame targets, it tallies frames instead and gives no embeddings.
  Tally Evaluate(const Batch& batch, Matrix& embeddings) const;

  // All of the model's tensors. These are not copies, so changing them changes the model.
  const TorchTensors& Tensors() const { return tensors_; }
  const Placement& GetPlacement() const { return placement_; }

 private:
  at::Tensor Features(const Batch& batch, int64_t first, int64_t count) const;
  // Returns the embeddings, the frames for CTC and the frame output, in this order, omitting any that no loss uses.
  std::vector<at::Tensor> Forward(const at::Tensor& features, const TrainingMode& mode);
  Result SpeakerLoss(const at::Tensor& embeddings, std::span<const ChunkPlan> chunks, Margins margins,
                     const std::vector<int64_t>& classes) const;
  void AddTeacher(const Batch& batch, int64_t first, const at::Tensor& features, const at::Tensor& embeddings,
                  Result& result) const;
  void AddCtc(const Batch& batch, int64_t first, const at::Tensor& frames, Result& result) const;

  Graph graph_;
  ObjectiveOptions options_;
  int top_k_;
  bool is_powerset_;
  Placement placement_;
  Network network_;
  TorchTensors tensors_;
  std::optional<DeviceFrontEnd> front_end_;
  std::optional<RecordedNetwork> recorded_;
  std::optional<Distiller> distiller_;
  bool path_varies_ = false;
};

}  // namespace timbre
