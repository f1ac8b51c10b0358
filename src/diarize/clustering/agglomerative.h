#pragma once

#include <vector>

#include "backend/vectors/algebra.h"

namespace timbre {

// The speaker index of each window.
using Labels = std::vector<int>;

// Renumbers the labels from 0 in order of first appearance, and returns the number of distinct labels.
int Renumber(Labels& labels);
// Returns one row per label.
Dense ClusterMeans(const Dense& rows, const Labels& labels);

// Agglomerative hierarchical clustering. Time and memory are quadratic in the number of rows.
class Dendrogram {
 public:
  // kAverage needs unit-length rows, and its distance is 1 - cosine.
  enum class Linkage { kAverage, kWard };
  Dendrogram(const Dense& rows, Linkage linkage);

  // Returns the number of clusters left after all merges below `distance`.
  int CountAt(double distance) const;
  Labels Cut(int num_clusters) const;

 private:
  struct Merge {
    double distance;
    int kept;
    int absorbed;
  };

  std::vector<Merge> merges_;  // Nearest first.
};

// Fits two Gaussians of equal variance to all cosines between the rows, and returns where they are equally likely.
double EstimateThreshold(const Dense& rows);

}  // namespace timbre
