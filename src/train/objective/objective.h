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
    // The members of a Tally in a row, in double and on the device: for the speakers, and then for each of `heads`.
    std::vector<at::Tensor> tallies;
    std::vector<std::string> heads;
  };
  // Over `count` chunks from `first`. `classes`, if there are any, are the sorted classes to score against.
  Result Train(const Batch& batch, int64_t first, int64_t count, const TrainingMode& mode, Margins margins,
               const std::vector<int64_t>& classes);
  // For the calls of Train that follow.
  void Take(const Path& path);

  // The loss with no margin, so that all steps of a run compare. `embeddings` become those of the default position.
  // For a batch with frame targets, it tallies frames instead and gives no embeddings.
  Tally Evaluate(const Batch& batch, Matrix& embeddings) const;

  // All of the model's tensors, whose memory they are.
  const TorchTensors& Tensors() const { return tensors_; }
  const Placement& Where() const { return placement_; }

 private:
  at::Tensor Features(const Batch& batch, int64_t first, int64_t count) const;
  // Those that are used of the embeddings, the frames for CTC and the frame output, in this order.
  std::vector<at::Tensor> Forward(const at::Tensor& features, const TrainingMode& mode);
  Result SpeakerLoss(const at::Tensor& embeddings, std::span<const ChunkPlan> chunks, Margins margins,
                     const std::vector<int64_t>& classes) const;
  void AddTeacher(const Batch& batch, int64_t first, const at::Tensor& features, const at::Tensor& embeddings,
                  Result& result) const;
  void AddCtc(const Batch& batch, int64_t first, const at::Tensor& frames, Result& result) const;

  Graph graph_;
  ObjectiveOptions options_;
  int top_k_;
  Placement placement_;
  Network network_;
  TorchTensors tensors_;
  std::optional<DeviceFrontEnd> front_end_;
  std::optional<RecordedNetwork> recorded_;
  std::optional<Distiller> distiller_;
  bool path_varies_ = false;
};

}  // namespace timbre
