#pragma once

#include <string>
#include <vector>

#include "table/matrix.h"

namespace timbre {

// Ioffe's PLDA (2006), as Kaldi stores it: transform (x - mean) has the identity as its covariance within a speaker,
// and diag(psi) between speakers.
struct Plda {
  std::vector<double> mean;
  BasicMatrix<double> transform;
  std::vector<double> psi;  // Largest first.

  int64_t Dim() const { return std::ssize(mean); }
  // Throws if the parts do not fit one another.
  void Validate() const;
  // transform (x - mean) for each row, in its place.
  void Diagonalize(Matrix& rows, int num_threads) const;

  static Plda Read(const std::string& rxfilename);
  void Write(const std::string& wxfilename, bool binary) const;
};

}  // namespace timbre
