#pragma once

#include <map>

#include "nnet/network.h"
#include "train/options/train_options.h"

namespace timbre {

// Runs a teacher model on a device and computes the distillation losses, each summed over the batch.
class Distiller {
 public:
  // Throws if the student cannot learn from this teacher as the options ask.
  Distiller(const Model& teacher, const Model& student, const ObjectiveOptions& options, const Placement& placement);

  struct Losses {
    // The squared distance divided by the teacher's squared norm. Unlike a cosine it also fits the norm, which matters
    // once a back end subtracts a mean.
    at::Tensor embeddings;
    // The KL divergence between softened posteriors over the classes that both models have (Hinton et al. 2015).
    at::Tensor posteriors;
  };
  // `features` are the teacher's input; the other arguments are the student's. A loss whose weight is 0 is undefined.
  Losses Compare(const at::Tensor& features, const at::Tensor& embeddings, const TorchTensors& tensors) const;

 private:
  void AddNetwork(const Model& teacher, const std::string& position, const Placement& placement);
  void MatchClasses(const Model& teacher, const Model& student, const Placement& placement);
  at::Tensor LogPosteriors(const at::Tensor& embeddings, const at::Tensor& classifier) const;

  TeacherOptions options_;
  LossOptions loss_;
  std::string embedding_position_;
  std::string classifier_position_;
  std::map<std::string, std::pair<Network, Value>> networks_;  // Keyed by position.
  at::Tensor classifier_;                                      // The teacher's rows for the shared classes.
  at::Tensor student_rows_;
};

}  // namespace timbre
