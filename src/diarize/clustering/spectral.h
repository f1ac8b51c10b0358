#pragma once

#include "diarize/clustering/agglomerative.h"

namespace timbre {

// Spectral clustering of unit-length rows on a nearest-neighbour graph. The numbers of neighbours and of clusters are
// chosen, within the limits, for the largest normalised eigengap (Park et al. 2019).
Labels ClusterSpectrally(const Dense& rows, int fewest_clusters, int most_clusters, int fewest_neighbours);

}  // namespace timbre
