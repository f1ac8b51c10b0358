#include "train/objective/distiller.h"

#include <ATen/TensorOperators.h>
#include <c10/core/GradMode.h>

#include "convert/transforms/fold.h"
#include "nnet/loss.h"

namespace timbre {

Distiller::Distiller(const Model& teacher, const Model& student, const ObjectiveOptions& options,
                     const Placement& placement)
    : options_(options.teacher),
      loss_(options.loss),
      embedding_position_(teacher.graph.DefaultPosition()),
      classifier_position_(teacher.graph.TrainingPosition()) {
  if (options_.embedding_weight > 0) {
    if (teacher.graph.PositionDim({}) != student.graph.PositionDim({})) {
      throw Error(
          "the teacher's embeddings have {} dimensions and the student's {}. Give the student that embedding-dim, or "
          "learn posteriors alone with --embedding-weight=0 --posterior-weight=1",
          teacher.graph.PositionDim({}), student.graph.PositionDim({}));
    }
    if (options.UsesClassifierInput() && student.graph.DefaultPosition() != student.graph.TrainingPosition()) {
      throw Error(
          "the student's embedding is {}, but its classifier reads {}. Learn either the teacher's embeddings alone, or "
          "give --embedding-weight=0",
          student.graph.DefaultPosition(), student.graph.TrainingPosition());
    }
    AddNetwork(teacher, embedding_position_, placement);
  }
  if (options_.posterior_weight > 0) {
    MatchClasses(teacher, student, placement);
    AddNetwork(teacher, classifier_position_, placement);
  }
}

void Distiller::AddNetwork(const Model& teacher, const std::string& position, const Placement& placement) {
  if (networks_.contains(position)) return;
  const Model folded = FoldForInference(teacher, position);
  Network network(folded, placement);
  network.PrepareForInference();
  networks_.emplace(position, std::pair(std::move(network), folded.graph.Position({})));
}

void Distiller::MatchClasses(const Model& teacher, const Model& student, const Placement& placement) {
  std::map<std::string, int64_t> rows;
  for (int64_t row = 0; row < std::ssize(teacher.labels); ++row) rows[teacher.labels[row]] = row;
  std::vector<int64_t> theirs;
  std::vector<int64_t> own;
  for (int64_t row = 0; row < std::ssize(student.labels); ++row) {
    if (!rows.contains(student.labels[row])) continue;
    theirs.push_back(rows.at(student.labels[row]));
    own.push_back(row);
  }
  if (own.size() < 2)
    throw Error("the teacher knows fewer than two of the data's speakers. Give --label-weight=0 to learn its own");
  classifier_ = placement.ToDevice(teacher.tensors.at(kClassifierWeight)).index_select(0, placement.ToDevice(theirs));
  student_rows_ = placement.ToDevice(own);
}

at::Tensor Distiller::LogPosteriors(const at::Tensor& embeddings, const at::Tensor& classifier) const {
  const double scale = loss_.type == LossType::kSoftmax ? 1 : loss_.scale;
  return (ClassScores(loss_, embeddings, classifier) * (scale / options_.temperature)).log_softmax(1);
}

Distiller::Losses Distiller::Compare(const at::Tensor& features, const at::Tensor& embeddings,
                                     const TorchTensors& tensors) const {
  std::map<std::string, at::Tensor> wanted;
  for (const auto& [position, network] : networks_) {
    const c10::NoGradGuard no_gradients;
    wanted[position] = network.first.Forward(features, {}, network.second);
  }
  Losses losses;
  if (options_.embedding_weight > 0) {
    const at::Tensor& target = wanted.at(embedding_position_);
    losses.embeddings = ((embeddings - target).square().sum(1) / target.square().sum(1).clamp_min(1e-12)).sum();
  }
  if (options_.posterior_weight > 0) {
    const at::Tensor target = LogPosteriors(wanted.at(classifier_position_), classifier_);
    const at::Tensor own = LogPosteriors(embeddings, tensors.at(kClassifierWeight).index_select(0, student_rows_));
    losses.posteriors = (target.exp() * (target - own)).sum() * (options_.temperature * options_.temperature);
  }
  return losses;
}

}  // namespace timbre
