#pragma once

#include <optional>
#include <string>

#include "graph/model.h"
#include "train/data/chunks.h"

namespace timbre {

// The model that --teacher names, and what it hears: the student's chunks, with the same augmentation.
class Teacher {
 public:
  // Throws if it cannot teach on these data as the options ask.
  Teacher(const DataDir& data, const Model& student, const TrainOptions& options);

  const Model& Weights() const { return model_; }
  const std::string& Identity() const { return identity_; }

  // As in a Batch; empty if its front end is the student's. Thread-safe.
  Matrix Features(BatchPlan plan) const;

 private:
  int64_t FramesFor(int64_t student_frames) const;

  Model model_;
  std::string identity_;
  double frames_per_student_frame_;
  std::optional<ChunkMaker> maker_;
};

}  // namespace timbre
