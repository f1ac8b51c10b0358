#include "diarize/clustering/assignment.h"

#include <cmath>

namespace timbre {

namespace {

// The Hungarian method, for no more rows than columns. Each row is added along the cheapest augmenting path that ends
// in a free column. Returns the row assigned to each column.
template <class Cost>
std::vector<int64_t> RowsOfColumns(int64_t rows, int64_t cols, Cost cost) {
  std::vector<int64_t> owners(cols + 1, -1);  // The extra column holds the row that is being added.
  std::vector<double> row_potentials(rows);
  std::vector<double> col_potentials(cols + 1);
  for (int64_t entering = 0; entering < rows; ++entering) {
    std::vector<double> distances(cols + 1, INFINITY);
    std::vector<int64_t> came_from(cols + 1);
    std::vector<bool> reached(cols + 1);
    int64_t here = cols;
    for (owners[cols] = entering; owners[here] >= 0;) {
      reached[here] = true;
      int64_t nearest = cols;
      for (int64_t col = 0; col < cols; ++col) {
        if (reached[col]) continue;
        if (const double slack = cost(owners[here], col) - row_potentials[owners[here]] - col_potentials[col];
            slack < distances[col]) {
          distances[col] = slack;
          came_from[col] = here;
        }
        if (distances[col] < distances[nearest]) nearest = col;
      }
      const double step = distances[nearest];
      for (int64_t col = 0; col <= cols; ++col) {
        if (reached[col]) row_potentials[owners[col]] += step;
        (reached[col] ? col_potentials[col] : distances[col]) -= step;
      }
      here = nearest;
    }
    for (; here != cols; here = came_from[here]) owners[here] = owners[came_from[here]];
  }
  owners.pop_back();
  return owners;
}

}  // namespace

std::vector<int64_t> BestAssignment(const BasicMatrix<double>& gains) {
  if (gains.Rows() > gains.Cols())
    return RowsOfColumns(gains.Cols(), gains.Rows(), [&](int64_t col, int64_t row) { return -gains(row, col); });
  const auto owners =
      RowsOfColumns(gains.Rows(), gains.Cols(), [&](int64_t row, int64_t col) { return -gains(row, col); });
  std::vector<int64_t> columns(gains.Rows());
  for (int64_t col = 0; col < gains.Cols(); ++col) {
    if (owners[col] >= 0) columns[owners[col]] = col;
  }
  return columns;
}

}  // namespace timbre
