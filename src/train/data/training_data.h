#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "graph/model.h"
#include "train/data/chunks.h"
#include "train/data/heads.h"
#include "train/data/loader.h"
#include "train/data/sampler.h"
#include "train/data/teacher.h"

namespace timbre {

// Turns a data or egs directory into one rank's training batches.
class TrainingData {
 public:
  // Throws if the data cannot be trained on as the options ask.
  TrainingData(const std::string& dir, const Model& model, const TrainOptions& options, const Ranks& ranks = {});
  TrainingData(const TrainingData&) = delete;
  TrainingData& operator=(const TrainingData&) = delete;

  const DataDir& Dir() const { return data_; }
  // The names of the classifier's rows, from the data or else the teacher. Empty if the classifier is not trained.
  const std::vector<std::string>& Labels() const { return labels_; }
  // Without a teacher, the model is null and the identity is empty.
  const Model* TeacherModel() const { return teacher_ ? &teacher_->Weights() : nullptr; }
  std::string TeacherIdentity() const { return teacher_ ? teacher_->Identity() : ""; }
  int64_t StepsPerEpoch() const { return sampler_.StepsPerEpoch(); }
  const HeadTargets& Heads() const { return heads_; }
  const Augmenter& Augmentation() const { return maker_.Augmentation(); }
  std::string Describe() const;

  // The batches of steps `first` to `end` - 1. Use one loader at a time.
  std::unique_ptr<Loader> Load(int64_t first, int64_t end);

 private:
  DataDir data_;
  Sampler sampler_;
  std::optional<Sampler> architecture_sampler_;
  ChunkMaker maker_;
  std::optional<Teacher> teacher_;
  std::vector<std::string> labels_;
  HeadTargets heads_;
  int num_threads_;
  bool raw_;
};

}  // namespace timbre
