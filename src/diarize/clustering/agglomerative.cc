#include "diarize/clustering/agglomerative.h"

#include <algorithm>
#include <numeric>

namespace timbre {

int Renumber(Labels& labels) {
  std::vector<int> numbers(labels.empty() ? 0 : std::ranges::max(labels) + 1, -1);
  int count = 0;
  for (int& label : labels) {
    if (numbers[label] < 0) numbers[label] = count++;
    label = numbers[label];
  }
  return count;
}

Dense ClusterMeans(const Dense& rows, const Labels& labels) {
  Dense means = Dense::Zero(std::ranges::max(labels) + 1, rows.cols());
  std::vector<double> counts(means.rows());
  for (int64_t row = 0; row < rows.rows(); ++row)
    means.row(labels[row]) += (rows.row(row) - means.row(labels[row])) / ++counts[labels[row]];
  return means;
}

// The nearest-neighbour chain algorithm, with the distance updates of Lance and Williams.
Dendrogram::Dendrogram(const Dense& rows, Linkage linkage) {
  const auto count = static_cast<int>(rows.rows());
  Dense distances = -RowProducts(rows, rows);
  const DenseRow halves = rows.rowwise().squaredNorm() / 2;
  distances.rowwise() += halves;
  distances.colwise() += halves.transpose();
  for (int row = 0; row < count; ++row) distances.col(row).head(row) = distances.row(row).head(row);
  distances.diagonal().setConstant(INFINITY);
  std::vector<double> sizes(count, 1);  // 0 for a cluster that another has absorbed.
  std::vector<int> chain;
  while (std::ssize(merges_) < count - 1) {
    if (chain.empty()) chain.push_back(0);
    const int last = chain.back();
    int nearest = 0;
    const double distance = distances.row(last).minCoeff(&nearest);
    if (chain.size() == 1 || distance < distances(last, chain.rbegin()[1])) {
      chain.push_back(nearest);
      continue;
    }
    const int kept = std::min(last, chain.rbegin()[1]);
    const int absorbed = std::max(last, chain.rbegin()[1]);
    chain.resize(chain.size() - 2);
    merges_.push_back({distance, kept, absorbed});
    for (int other = 0; other < count; ++other) {
      if (sizes[other] == 0 || other == kept || other == absorbed) continue;
      const double extra = linkage == Linkage::kWard ? sizes[other] : 0;
      const double sum =
          (sizes[kept] + extra) * distances(kept, other) + (sizes[absorbed] + extra) * distances(absorbed, other);
      // Rounding must not bring a merged cluster nearer than both of its parts, or the chain could form a cycle.
      distances(kept, other) = distances(other, kept) =
          std::max((sum - extra * distance) / (sizes[kept] + sizes[absorbed] + extra),
                   std::min(distances(kept, other), distances(absorbed, other)));
    }
    sizes[kept] += std::exchange(sizes[absorbed], 0);
    distances.col(absorbed).setConstant(INFINITY);
  }
  std::ranges::stable_sort(merges_, {}, &Merge::distance);
}

int Dendrogram::CountAt(double distance) const {
  return 1 + static_cast<int>(merges_.end() - std::ranges::lower_bound(merges_, distance, {}, &Merge::distance));
}

Labels Dendrogram::Cut(int num_clusters) const {
  Labels labels(merges_.size() + 1);
  std::iota(labels.begin(), labels.end(), 0);
  for (int64_t i = 0; i < std::ssize(labels) - num_clusters; ++i) labels[merges_[i].absorbed] = merges_[i].kept;
  // A row merges into an earlier row, whose label is already final.
  for (int& label : labels) label = labels[label];
  Renumber(labels);
  return labels;
}

double EstimateThreshold(const Dense& rows) {
  constexpr int kRounds = 20;
  constexpr int kBins = 4096;
  const Eigen::ArrayXd cosines = Eigen::ArrayXd::LinSpaced(kBins + 1, -1, 1);
  Eigen::ArrayXd shares = Eigen::ArrayXd::Zero(kBins + 1);
  const Dense products = RowProducts(rows, rows);
  for (const double cosine : products.reshaped<Eigen::RowMajor>()) ++shares[std::lround((cosine + 1) / 2 * kBins)];
  shares /= shares.sum();
  const double mean = (shares * cosines).sum();
  const double total_variance = (shares * (cosines - mean).square()).sum();
  if (total_variance < 1e-9) return mean - 0.01;

  // The log odds of the upper Gaussian are slope * (cosine - threshold).
  double slope = 2 / std::sqrt(total_variance);
  double threshold = mean;
  for (int round = 0; round < kRounds; ++round) {
    const Eigen::ArrayXd upper = shares / (1 + (slope * (threshold - cosines)).exp());
    const double weight = upper.sum();
    if (weight < 1e-12 || weight > 1 - 1e-12) break;
    const double high = (upper * cosines).sum() / weight;
    const double low = (mean - weight * high) / (1 - weight);
    slope = (high - low) / std::max(total_variance - weight * (1 - weight) * (high - low) * (high - low), 1e-9);
    threshold = (high + low) / 2 - std::log(weight / (1 - weight)) / slope;
  }
  return threshold;
}

}  // namespace timbre
