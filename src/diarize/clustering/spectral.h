#pragma once

#include "diarize/clustering/agglomerative.h"

namespace timbre {

// Spectral clustering on a graph of nearest neighbours. Their number, from `fewest_neighbours` up, and that of the
// clusters are those with the best normalised eigengap (Park et al. 2019). The rows have length 1.
Labels ClusterSpectrally(const Dense& rows, int fewest_clusters, int most_clusters, int fewest_neighbours);

}  // namespace timbre
