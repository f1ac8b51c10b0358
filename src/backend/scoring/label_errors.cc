#include "backend/scoring/label_errors.h"

#include <algorithm>
#include <cmath>

#include "backend/scoring/projection.h"
#include "backend/vectors/products.h"
#include "base/log.h"
#include "base/tool.h"
#include "table/dot.h"

namespace timbre {

namespace {

// With more speakers than this, not every utterance is held against every speaker.
constexpr int64_t kMostSpeakersToSearch = 500;
constexpr int64_t kNeighbours = 32;
// An utterance whose similarity to its own speaker is below this share of the usual is held against all.
constexpr double kSuspectRatio = 0.6;

// Each similarity is a mean cosine over pairs of utterances, so speakers with few and with many compare fairly.
struct Similarities {
  int64_t speaker = 0;
  double own = NAN;  // Between an utterance and the other utterances of its speaker.
  double nearest = -1;
  int64_t nearest_speaker = 0;
};

// Calls `use(row, products)` with each row's dot product with every speaker's mean.
void ScoreAgainstMeans(const Matrix& rows, const Matrix& means, int num_threads,
                       const std::function<void(int64_t, std::span<float>)>& use) {
  const PackedRows<float> packed(means);
  ForEachBlock(rows.Rows(), 96, num_threads, [&](int64_t first, int64_t count) {
    Matrix products(count, means.Rows());
    packed.AddProducts(rows.Row(first).data(), count, products.Values().data());
    for (int64_t i = 0; i < count; ++i) use(first + i, products.Row(i));
  });
}

double Median(std::vector<double> values) {
  std::erase_if(values, [](double value) { return std::isnan(value); });
  if (values.empty()) return NAN;
  std::ranges::nth_element(values, values.begin() + std::ssize(values) / 2);
  return values[values.size() / 2];
}

using Findings = std::vector<std::pair<double, std::string>>;

std::string ClearestFirst(Findings findings) {
  std::ranges::sort(findings, std::greater());
  std::string text;
  for (const auto& finding : findings) text += finding.second;
  return text;
}

struct Kinship {
  Findings duplicates;
  std::vector<int64_t> neighbours;  // The most similar other speakers.
};

// `usual` holds the median similarity among each speaker's own utterances.
std::vector<Kinship> CompareSpeakers(const Matrix& means, const Groups& speakers, const std::vector<double>& usual,
                                     const LabelErrorOptions& options) {
  std::vector<Kinship> found(speakers.Size());
  ScoreAgainstMeans(means, means, options.num_threads, [&](int64_t a, std::span<float> products) {
    std::vector<int64_t>& heap = found[a].neighbours;
    const auto is_nearer = [&](int64_t b, int64_t c) { return products[b] > products[c]; };
    for (int64_t b = 0; b < speakers.Size(); ++b) {
      if (b != a && (std::ssize(heap) < kNeighbours || is_nearer(b, heap.front()))) {
        heap.push_back(b);
        std::ranges::push_heap(heap, is_nearer);
        if (std::ssize(heap) > kNeighbours) heap.erase(std::ranges::pop_heap(heap, is_nearer) - 1);
      }
      const double within = (usual[a] + usual[b]) / 2;
      if (b <= a || within <= 0 || products[b] < options.duplicate_ratio * within) continue;
      found[a].duplicates.emplace_back(products[b] / within,
                                       Format("duplicate {} {} {:.3f} {:.3f}\n", speakers.names.Keys()[a],
                                              speakers.names.Keys()[b], products[b], within));
    }
  });
  return found;
}

// An utterance that is like its own speaker can be still more like another only if the two speakers are alike, so it is
// held against its speaker's neighbours. The few others, for which `is_suspect` holds, are held against all speakers.
void FindNearestSpeakers(const Matrix& rows, const Matrix& means, const std::vector<Kinship>& kinship,
                         const std::function<bool(const Similarities&)>& is_suspect, int num_threads,
                         std::vector<Similarities>& similarities) {
  const PackedRows<float> packed(means);
  ForEachBlock(rows.Rows(), 512, num_threads, [&](int64_t first, int64_t count) {
    std::vector<Similarities*> suspects;
    Vector values;
    for (int64_t row = first; row < first + count; ++row) {
      Similarities& own = similarities[row];
      if (std::isnan(own.own)) continue;
      if (means.Rows() <= kMostSpeakersToSearch || is_suspect(own)) {
        suspects.push_back(&own);
        values.insert(values.end(), rows.Row(row).begin(), rows.Row(row).end());
        continue;
      }
      for (const int64_t other : kinship[own.speaker].neighbours) {
        const double product = Dot(rows.Row(row), means.Row(other));
        if (product > own.nearest) own = {own.speaker, own.own, product, other};
      }
    }
    Matrix products(std::ssize(suspects), means.Rows());
    if (!suspects.empty()) packed.AddProducts(values.data(), products.Rows(), products.Values().data());
    for (int64_t i = 0; Similarities* own : suspects) {
      const std::span<float> row = products.Row(i++);
      row[own->speaker] = -2;
      own->nearest_speaker = std::ranges::max_element(row) - row.begin();
      own->nearest = row[own->nearest_speaker];
    }
  });
}

}  // namespace

void LabelErrorOptions::Register(Options& options) {
  options.Add("margin", &margin,
              "Mislabelled: an utterance's cosine to another speaker is this much above that to its own", {0, 2});
  options.Add("outlier-ratio", &outlier_ratio, "Outlier: its cosine to its own is below this share of the usual",
              {0, 1});
  options.Add("duplicate-ratio", &duplicate_ratio,
              "Duplicate: the cosine between two speakers reaches this share of that within them", {0, 2});
  AddThreadsOption(options, &num_threads);
}

std::string FindLabelErrors(Embeddings table, const Script& utt2spk, const LabelErrorOptions& options) {
  const Groups speakers = Groups::FromUtt2Spk(utt2spk, table.keys);
  if (speakers.Size() < 2) throw Error("{} names one speaker. It takes at least two", Quote(utt2spk.Name()));
  const Projection projection{.mean = MeanOfRows(table.rows), .length = Length::kOne};
  const Matrix rows = projection.Apply(std::move(table.rows), table.keys.Keys(), options.num_threads);
  const Matrix means = GroupMeans(rows, speakers);
  std::vector<Similarities> similarities(rows.Rows());
  std::vector<double> usual;
  for (int64_t speaker = 0; speaker < speakers.Size(); ++speaker) {
    const auto count = static_cast<double>(speakers.members[speaker].size());
    std::vector<double> own;
    for (const int64_t row : speakers.members[speaker]) {
      own.push_back(count > 1 ? (Dot(rows.Row(row), means.Row(speaker)) * count - 1) / (count - 1) : NAN);
      similarities[row] = {speaker, own.back()};
    }
    usual.push_back(Median(own));
  }
  const double typical = Median(usual);
  if (std::isnan(typical)) throw Error("each speaker has one utterance, so nothing shows how alike a speaker's are");
  std::ranges::replace_if(usual, [](double value) { return std::isnan(value); }, typical);

  std::vector<Kinship> kinship = CompareSpeakers(means, speakers, usual, options);
  const auto is_suspect = [&](const Similarities& one) {
    return one.own < kSuspectRatio * std::max(usual[one.speaker], typical);
  };
  FindNearestSpeakers(rows, means, kinship, is_suspect, options.num_threads, similarities);

  Findings duplicates;
  Findings mislabelled;
  Findings outliers;
  for (Kinship& one : kinship) std::ranges::move(one.duplicates, std::back_inserter(duplicates));
  for (int64_t row = 0; row < rows.Rows(); ++row) {
    const auto [speaker, own, nearest, other] = similarities[row];
    const std::string start = Format("{} {} {:.3f}", table.keys.Keys()[row], speakers.names.Keys()[speaker], own);
    if (nearest > own + options.margin && nearest >= options.outlier_ratio * usual[other]) {
      mislabelled.emplace_back(nearest - own,
                               Format("mislabelled {} {} {:.3f}\n", start, speakers.names.Keys()[other], nearest));
    } else if (own < options.outlier_ratio * typical) {
      outliers.emplace_back(-own, Format("outlier {}\n", start));
    }
  }
  Log("among {} speakers: {} likely duplicates, {} mislabelled utterances and {} outliers", speakers.Size(),
      duplicates.size(), mislabelled.size(), outliers.size());
  return ClearestFirst(duplicates) + ClearestFirst(mislabelled) + ClearestFirst(outliers);
}

}  // namespace timbre
