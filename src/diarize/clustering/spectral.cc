#include "diarize/clustering/spectral.h"

#include <algorithm>
#include <numeric>

namespace timbre {

namespace {

// Returns the symmetric nearest-neighbour graph, divided by the square roots of the degrees. Each cluster gives the
// graph an eigenvalue near 1.
Dense NeighbourGraph(const Dense& cosines, int neighbours) {
  Dense graph = Dense::Zero(cosines.rows(), cosines.cols());
  std::vector<int64_t> order(cosines.cols());
  for (int64_t row = 0; row < cosines.rows(); ++row) {
    std::iota(order.begin(), order.end(), 0);
    std::ranges::nth_element(order, order.begin() + neighbours - 1, std::greater(),
                             [&](int64_t col) { return cosines(row, col); });
    for (int i = 0; i < neighbours; ++i) {
      ++graph(row, order[i]);
      ++graph(order[i], row);
    }
  }
  const DenseRow scales = graph.colwise().sum().cwiseSqrt().cwiseInverse();
  return scales.asDiagonal() * graph * scales.asDiagonal();
}

}  // namespace

Labels ClusterSpectrally(const Dense& rows, int fewest_clusters, int most_clusters, int fewest_neighbours) {
  const auto count = static_cast<int>(rows.rows());
  const Dense cosines = RowProducts(rows, rows);
  fewest_neighbours = std::min(fewest_neighbours, std::max(count / 2, 1));
  double best_eigengap = -1;
  int best_neighbours = fewest_neighbours;
  int best_clusters = std::min(fewest_clusters, count);
  for (int neighbours = fewest_neighbours; neighbours <= std::max(count / 4, fewest_neighbours);
       neighbours += neighbours / 2 + 1) {
    const DenseRow values = Eigenvalues(NeighbourGraph(cosines, neighbours));
    for (int clusters = fewest_clusters; clusters <= std::min(most_clusters, count - 1); ++clusters) {
      const double eigengap = (values[clusters - 1] - values[clusters]) / std::sqrt(neighbours);
      if (eigengap <= best_eigengap) continue;
      best_eigengap = eigengap;
      best_neighbours = neighbours;
      best_clusters = clusters;
    }
  }
  Dense embedded = EigenDecompose(NeighbourGraph(cosines, best_neighbours)).vectors.topRows(best_clusters).transpose();
  for (auto row : embedded.rowwise()) row.normalize();
  return Dendrogram(embedded, Dendrogram::Linkage::kWard).Cut(best_clusters);
}

}  // namespace timbre
