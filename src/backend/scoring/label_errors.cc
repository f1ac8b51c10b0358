#include "backend/scoring/label_errors.h"

#include <algorithm>
#include <cmath>

#include "backend/scoring/projection.h"
#include "backend/vectors/products.h"
#include "base/log.h"
#include "base/tool.h"

namespace timbre {

namespace {

// Each similarity is a mean cosine over pairs of utterances, so speakers with few and with many compare fairly.
struct Similarities {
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

// `usual` holds the median similarity among each speaker's own utterances.
std::vector<Findings> FindDuplicates(const Matrix& means, const Groups& speakers, const std::vector<double>& usual,
                                     const LabelErrorOptions& options) {
  std::vector<Findings> found(speakers.Size());
  ScoreAgainstMeans(means, means, options.num_threads, [&](int64_t a, std::span<float> products) {
    for (int64_t b = a + 1; b < speakers.Size(); ++b) {
      const double within = (usual[a] + usual[b]) / 2;
      if (within <= 0 || products[b] < options.duplicate_ratio * within) continue;
      found[a].emplace_back(products[b] / within, Format("duplicate {} {} {:.3f} {:.3f}\n", speakers.names.Keys()[a],
                                                         speakers.names.Keys()[b], products[b], within));
    }
  });
  return found;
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
  std::vector<int64_t> speaker_of(rows.Rows());
  for (int64_t speaker = 0; speaker < speakers.Size(); ++speaker) {
    for (const int64_t row : speakers.members[speaker]) speaker_of[row] = speaker;
  }
  std::vector<Similarities> similarities(rows.Rows());
  ScoreAgainstMeans(rows, means, options.num_threads, [&](int64_t row, std::span<float> products) {
    const auto count = static_cast<double>(speakers.members[speaker_of[row]].size());
    const double own = std::exchange(products[speaker_of[row]], -2);
    const auto nearest = std::ranges::max_element(products);
    similarities[row] = {count > 1 ? (own * count - 1) / (count - 1) : NAN, *nearest, nearest - products.begin()};
  });
  std::vector<double> usual;
  for (const std::vector<int64_t>& members : speakers.members) {
    std::vector<double> own;
    for (const int64_t row : members) own.push_back(similarities[row].own);
    usual.push_back(Median(own));
  }
  const double typical = Median(usual);
  if (std::isnan(typical)) throw Error("each speaker has one utterance, so nothing shows how alike a speaker's are");
  std::ranges::replace_if(usual, [](double value) { return std::isnan(value); }, typical);

  Findings duplicates;
  Findings mislabelled;
  Findings outliers;
  for (Findings& some : FindDuplicates(means, speakers, usual, options))
    std::ranges::move(some, std::back_inserter(duplicates));
  for (int64_t row = 0; row < rows.Rows(); ++row) {
    const auto [own, nearest, other] = similarities[row];
    const std::string start =
        Format("{} {} {:.3f}", table.keys.Keys()[row], speakers.names.Keys()[speaker_of[row]], own);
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
