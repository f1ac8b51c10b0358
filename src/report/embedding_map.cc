#include "report/embedding_map.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "backend/scoring/projection.h"
#include "base/random.h"
#include "report/page.h"
#include "table/dot.h"

namespace timbre {

namespace {

// t-SNE's symmetric neighbour probabilities, from cosine distances. Each point has about `perplexity` neighbours.
BasicMatrix<double> Affinities(const Matrix& rows, double perplexity) {
  const int64_t count = rows.Rows();
  BasicMatrix<double> affinities(count, count);
  std::vector<double> distances(count);
  std::vector<double> probabilities(count);
  for (int64_t a = 0; a < count; ++a) {
    for (int64_t b = 0; b < count; ++b) distances[b] = a == b ? 1e6 : 1 - Dot(rows.Row(a), rows.Row(b));
    const double nearest = std::ranges::min(distances);
    double log_precision = 4;
    for (int round = 0; round < 16; ++round) {
      for (int64_t b = 0; b < count; ++b)
        probabilities[b] = std::exp(std::exp(log_precision) * (nearest - distances[b]));
      const double total = std::reduce(probabilities.begin(), probabilities.end());
      double entropy = 0;
      for (double& probability : probabilities) {
        probability /= total;
        entropy -= probability * std::log(probability + 1e-300);
      }
      log_precision += std::ldexp(entropy > std::log(perplexity) ? 4 : -4, -round);
    }
    for (int64_t b = 0; b < count; ++b) {
      affinities(a, b) += probabilities[b] / (2.0 * count);
      affinities(b, a) += probabilities[b] / (2.0 * count);
    }
  }
  return affinities;
}

std::vector<Point> RunTsne(const BasicMatrix<double>& affinities) {
  constexpr int kSteps = 400;
  const int64_t count = affinities.Rows();
  Random random("map");
  std::vector<Point> positions(count);
  for (Point& position : positions) position = {1e-2 * random.Gaussian(), 1e-2 * random.Gaussian()};
  std::vector<Point> velocities(count);
  for (int step = 0; step < kSteps; ++step) {
    const double exaggeration = step < kSteps / 4 ? 8 : 1;
    const double rate = static_cast<double>(count) / exaggeration;
    std::vector<Point> repulsions(count);
    double total = 1e-300;
    for (int64_t a = 0; a < count; ++a) {
      velocities[a] = {0.7 * velocities[a].x, 0.7 * velocities[a].y};
      for (int64_t b = 0; b < count; ++b) {
        const Point delta{positions[a].x - positions[b].x, positions[a].y - positions[b].y};
        const double similarity = a == b ? 0 : 1 / (1 + delta.x * delta.x + delta.y * delta.y);
        const double attraction = rate * exaggeration * affinities(a, b) * similarity;
        total += similarity;
        velocities[a] = {velocities[a].x - attraction * delta.x, velocities[a].y - attraction * delta.y};
        repulsions[a] = {repulsions[a].x + similarity * similarity * delta.x,
                         repulsions[a].y + similarity * similarity * delta.y};
      }
    }
    for (int64_t a = 0; a < count; ++a) {
      positions[a].x += velocities[a].x += rate * repulsions[a].x / total;
      positions[a].y += velocities[a].y += rate * repulsions[a].y / total;
    }
  }
  return positions;
}

PlotAxis AxisAround(const std::vector<Point>& positions, double Point::* member) {
  const auto [low, high] = std::ranges::minmax(positions, {}, member);
  const double margin = (high.*member - low.*member) / 20;
  return {"", low.*member - margin, high.*member + margin};
}

}  // namespace

std::string DrawEmbeddingMap(const Embeddings& table, const Groups& speakers) {
  const int64_t shown = std::min<int64_t>(speakers.Size(), 18);
  std::vector<std::string> names;
  std::vector<std::string> keys;
  std::vector<int64_t> speaker_of;
  Vector values;
  for (int64_t i = 0; i < shown; ++i) {
    const int64_t speaker = i * speakers.Size() / shown;
    const std::vector<int64_t>& members = speakers.members[speaker];
    names.push_back(speakers.names.Keys()[speaker]);
    for (size_t taken = 0, most = std::min<size_t>(members.size(), 25); taken < most; ++taken) {
      const int64_t row = members[taken * members.size() / most];
      keys.push_back(table.keys.Keys()[row]);
      speaker_of.push_back(i);
      values.insert(values.end(), table.rows.Row(row).begin(), table.rows.Row(row).end());
    }
  }
  if (keys.size() < 2) return Paragraph("One embedding makes no map.");
  const Matrix rows = Projection{.length = Length::kOne}.Apply({std::ssize(keys), table.rows.Cols(), values}, keys);
  const std::vector<Point> positions = RunTsne(Affinities(rows, std::clamp(rows.Rows() / 4.0, 1.0, 25.0)));
  Plot plot(AxisAround(positions, &Point::x), AxisAround(positions, &Point::y));
  for (size_t i = 0; i < positions.size(); ++i)
    plot.Dot(positions[i], Colour(speaker_of[i]), Format("{} of {}", keys[i], names[speaker_of[i]]));
  return plot.Figure(Format("{} utterances of {} of the {} speakers, by t-SNE", keys.size(), shown, speakers.Size()),
                     Legend(names));
}

}  // namespace timbre
