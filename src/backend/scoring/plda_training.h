// PLDA training by EM, and the domain adaptation, interpolation and smoothing of PLDA models.
#pragma once

#include "backend/scoring/plda.h"
#include "backend/vectors/embeddings.h"
#include "base/options.h"

namespace timbre {

struct PldaTrainingOptions {
  int num_em_iters = 10;

  void Register(Options& options);
};

Plda TrainPlda(const Matrix& rows, const Groups& speakers, const PldaTrainingOptions& options, int num_threads);

enum class AdaptationMethod { kExcess, kCoral, kCoralPlus };

struct PldaAdaptationOptions {
  AdaptationMethod method = AdaptationMethod::kExcess;
  double within_scale = -1;
  double between_scale = -1;
  double mean_diff_scale = 1;

  void Register(Options& options);
};

// Adapts the model to the domain of the unlabelled embeddings in `rows`.
Plda AdaptPlda(const Plda& plda, const Matrix& rows, const PldaAdaptationOptions& options, int num_threads);

// Interpolates the means and both covariances linearly. `weight` is the weight of the second model.
Plda InterpolatePlda(const Plda& first, const Plda& second, double weight);

// Adds `factor` times the between-speaker covariance to the within-speaker covariance.
Plda SmoothPlda(Plda plda, double factor);

}  // namespace timbre
