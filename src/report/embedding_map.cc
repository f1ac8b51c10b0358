#include "report/embedding_map.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "backend/scoring/projection.h"
#include "backend/vectors/cosine.h"
#include "base/random.h"
#include "report/page.h"

namespace timbre {

namespace {

// The chance that one point picks another as its neighbour, made symmetric. Each has about `perplexity` neighbours.
BasicMatrix<double> Affinities(const Matrix& rows, double perplexity) {
  const int64_t count = rows.Rows();
  BasicMatrix<double> affinities(count, count);
  std::vector<double> distances(count);
  std::vector<double> chances(count);
  for (int64_t a = 0; a < count; ++a) {
    for (int64_t b = 0; b < count; ++b) distances[b] = a == b ? 1e6 : 1 - Dot(rows.Row(a), rows.Row(b));
    const double nearest = std::ranges::min(distances);
    double log_sharpness = 4;
    for (int round = 0; round < 16; ++round) {
      for (int64_t b = 0; b < count; ++b) chances[b] = std::exp(std::exp(log_sharpness) * (nearest - distances[b]));
      const double total = std::reduce(chances.begin(), chances.end());
      double entropy = 0;
      for (double& chance : chances) {
        chance /= total;
        entropy -= chance * std::log(chance + 1e-300);
      }
      log_sharpness += std::ldexp(entropy > std::log(perplexity) ? 4 : -4, -round);
    }
    for (int64_t b = 0; b < count; ++b) {
      affinities(a, b) += chances[b] / (2.0 * count);
      affinities(b, a) += chances[b] / (2.0 * count);
    }
  }
  return affinities;
}

std::vector<Point> Arrange(const BasicMatrix<double>& affinities) {
  constexpr int kSteps = 400;
  const int64_t count = affinities.Rows();
  Random random("map");
  std::vector<Point> places(count);
  for (Point& place : places) place = {1e-2 * random.Gaussian(), 1e-2 * random.Gaussian()};
  std::vector<Point> speeds(count);
  for (int step = 0; step < kSteps; ++step) {
    const double pull = step < kSteps / 4 ? 8 : 1;
    const double rate = static_cast<double>(count) / pull;
    std::vector<Point> pushes(count);
    double total = 1e-300;
    for (int64_t a = 0; a < count; ++a) {
      speeds[a] = {0.7 * speeds[a].x, 0.7 * speeds[a].y};
      for (int64_t b = 0; b < count; ++b) {
        const Point apart{places[a].x - places[b].x, places[a].y - places[b].y};
        const double nearness = a == b ? 0 : 1 / (1 + apart.x * apart.x + apart.y * apart.y);
        const double attraction = rate * pull * affinities(a, b) * nearness;
        total += nearness;
        speeds[a] = {speeds[a].x - attraction * apart.x, speeds[a].y - attraction * apart.y};
        pushes[a] = {pushes[a].x + nearness * nearness * apart.x, pushes[a].y + nearness * nearness * apart.y};
      }
    }
    for (int64_t a = 0; a < count; ++a) {
      places[a].x += speeds[a].x += rate * pushes[a].x / total;
      places[a].y += speeds[a].y += rate * pushes[a].y / total;
    }
  }
  return places;
}

PlotAxis Around(const std::vector<Point>& places, double Point::* member) {
  const auto [low, high] = std::ranges::minmax(places, {}, member);
  const double margin = (high.*member - low.*member) / 20;
  return {"", low.*member - margin, high.*member + margin};
}

}  // namespace

std::string DrawEmbeddingMap(const Embeddings& table, const Groups& speakers) {
  const int64_t shown = std::min<int64_t>(speakers.Size(), 18);
  std::vector<std::string> names;
  std::vector<std::string> keys;
  std::vector<int64_t> owners;
  Vector values;
  for (int64_t i = 0; i < shown; ++i) {
    const int64_t speaker = i * speakers.Size() / shown;
    const std::vector<int64_t>& members = speakers.members[speaker];
    names.push_back(speakers.names.Keys()[speaker]);
    for (size_t taken = 0, most = std::min<size_t>(members.size(), 25); taken < most; ++taken) {
      const int64_t row = members[taken * members.size() / most];
      keys.push_back(table.keys.Keys()[row]);
      owners.push_back(i);
      values.insert(values.end(), table.rows.Row(row).begin(), table.rows.Row(row).end());
    }
  }
  if (keys.size() < 2) return Paragraph("One embedding makes no map.");
  const Matrix rows = Projection{.length = Length::kOne}.Apply({std::ssize(keys), table.rows.Cols(), values}, keys);
  const std::vector<Point> places = Arrange(Affinities(rows, std::clamp(rows.Rows() / 4.0, 1.0, 25.0)));
  Plot plot(Around(places, &Point::x), Around(places, &Point::y));
  for (size_t i = 0; i < places.size(); ++i)
    plot.Dot(places[i], Colour(owners[i]), Format("{} of {}", keys[i], names[owners[i]]));
  return plot.Figure(Format("{} utterances of {} of the {} speakers, by t-SNE", keys.size(), shown, speakers.Size()),
                     Legend(names));
}

}  // namespace timbre
