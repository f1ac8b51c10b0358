#pragma once

#include <vector>

#include "backend/vectors/algebra.h"

namespace timbre {

// A speaker's number for each window.
using Labels = std::vector<int>;

// Numbers them from 0 in the order of their first windows, and gives how many there are.
int Renumber(Labels& labels);
// A row for each label.
Dense ClusterMeans(const Dense& rows, const Labels& labels);

// The order in which rows join. It takes memory and time that go with the square of their number.
class Dendrogram {
 public:
  // kAverage is for rows of length 1, and its distance is 1 - cosine.
  enum class Linkage { kAverage, kWard };
  Dendrogram(const Dense& rows, Linkage linkage);

  // How many clusters are left after all joins below `distance`.
  int CountAt(double distance) const;
  Labels Cut(int num_clusters) const;

 private:
  struct Join {
    double distance;
    int kept;
    int gone;
  };

  std::vector<Join> joins_;  // Nearest first.
};

// Where two Gaussians of one variance, fitted to all cosines between the rows, are equally likely.
double EstimateThreshold(const Dense& rows);

}  // namespace timbre
