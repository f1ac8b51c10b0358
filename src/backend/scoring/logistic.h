// Logistic regression.
#pragma once

#include <vector>

#include "table/matrix.h"

namespace timbre {

// A weight for each column, then a bias, whose sum is the log-likelihood ratio of a row. The targets together weigh
// `p_target`.
std::vector<double> FitLikelihoodRatio(BasicMatrix<double> features, const std::vector<bool>& is_target,
                                       double p_target);

// [classes, columns + 1], with the biases last. All classes weigh the same, so the softmax assumes equal priors. The
// loss is the mean cross-entropy, and l2 / 2 times the squares of the weights.
BasicMatrix<double> FitSoftmax(const Matrix& features, const std::vector<int>& classes, double l2, int num_threads);

}  // namespace timbre
