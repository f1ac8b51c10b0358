#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "nnet/recorded_network.h"
#include "train/batch.h"
#include "train/device_front_end.h"
#include "train/distiller.h"
#include "train/tally.h"
#include "train/train_options.h"
#include "train/weight_sharing.h"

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

  // With no margin, so that times of a run compare. `embeddings` become those of the default position.
  Tally Evaluate(const Batch& batch, Matrix& embeddings) const;

  // All of the model's tensors, whose memory they are.
  const TorchTensors& Tensors() const { return tensors_; }
  const Placement& Where() const { return placement_; }

 private:
  at::Tensor Features(const Batch& batch, int64_t first, int64_t count) const;
  Network::Outputs Forward(const at::Tensor& features, const TrainingMode& mode);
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
