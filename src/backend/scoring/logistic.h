// Binary and multiclass logistic regression, trained by L-BFGS.
#pragma once

#include <vector>

#include "table/matrix.h"

namespace timbre {

// Returns a weight for each column, then a bias, which together map a row to its log-likelihood ratio. The targets have
// a total weight of `p_target` in the loss.
std::vector<double> FitLikelihoodRatio(BasicMatrix<double> features, const std::vector<bool>& is_target,
                                       double p_target);

// Returns [classes, columns + 1], with the biases last. All classes weigh the same, so the softmax assumes equal
// priors. The loss is the mean cross-entropy, plus l2 / 2 times the sum of the squared weights.
BasicMatrix<double> FitSoftmax(const Matrix& features, const std::vector<int>& classes, double l2, int num_threads);

}  // namespace timbre
