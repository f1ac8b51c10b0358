#pragma once

#include <string>
#include <vector>

#include "table/matrix.h"

namespace timbre {

// Ioffe's PLDA model (2006), as Kaldi stores it. The vector transform (x - mean) has the identity as its within-speaker
// covariance, and diag(psi) as its between-speaker covariance.
struct Plda {
  std::vector<double> mean;
  BasicMatrix<double> transform;
  std::vector<double> psi;  // Largest first.

  int64_t Dim() const { return std::ssize(mean); }
  // Throws if the members differ in dimension, or a variance is negative.
  void Validate() const;
  // Replaces each row x with transform (x - mean).
  void Diagonalize(Matrix& rows, int num_threads) const;

  static Plda Read(const std::string& rxfilename);
  void Write(const std::string& wxfilename, bool binary) const;
};

}  // namespace timbre
