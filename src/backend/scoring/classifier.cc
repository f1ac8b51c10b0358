#include "backend/scoring/classifier.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "backend/evaluation/scores.h"
#include "backend/scoring/logistic.h"
#include "backend/scoring/projection.h"
#include "base/json.h"
#include "base/log.h"

namespace timbre {

namespace {

constexpr int kClassifierVersion = 1;
constexpr const char* kClassifierVersionKey = "timbre_classifier_version";

double LogSumExp(const std::vector<double>& values) {
  const double highest = std::ranges::max(values);
  double sum = 0;
  for (const double value : values) sum += std::exp(value - highest);
  return highest + std::log(sum);
}

}  // namespace

Classifier Classifier::Train(Embeddings table, const Script& utt2label, double l2, int num_threads) {
  const Groups groups = Groups::FromUtt2Spk(utt2label, table.keys);
  if (groups.Size() < 2) throw Error("{} gives all vectors one label. It takes at least two", Quote(utt2label.Name()));
  std::vector<int> classes(table.rows.Rows());
  std::vector<std::string> rare;
  for (int group = 0; group < groups.Size(); ++group) {
    for (const int64_t row : groups.members[group]) classes[row] = group;
    if (groups.members[group].size() == 1) rare.push_back(groups.names.Keys()[group]);
  }
  if (!rare.empty()) Warn("there is only one vector for {}", CountAndFirst(rare, "the labels"));
  Classifier classifier{groups.names.Keys(), MeanOfRows(table.rows)};
  const Projection projection{.mean = classifier.mean, .length = Length::kRootOfDim};
  classifier.weights = FitSoftmax(projection.Apply(std::move(table.rows), table.keys.Keys()), classes, l2, num_threads);
  return classifier;
}

std::vector<double> Classifier::LogPosteriors(const std::string& key, const Vector& embedding) const {
  const Matrix row =
      Projection{.mean = mean, .length = Length::kRootOfDim}.Apply({1, std::ssize(embedding), embedding}, {&key, 1});
  std::vector<double> logits;
  for (int64_t label = 0; label < weights.Rows(); ++label) {
    logits.push_back(std::inner_product(row.Values().begin(), row.Values().end(), weights.Row(label).begin(),
                                        weights.Row(label).back()));
  }
  const double total = LogSumExp(logits);
  for (double& logit : logits) logit -= total;
  return logits;
}

Classifier Classifier::Read(const std::string& rxfilename) {
  Input input(rxfilename);
  SkipByteOrderMark(input);
  Classifier classifier;
  const auto use = [&](const json::value& root) {
    classifier.labels = json::value_to<std::vector<std::string>>(root.at("labels"));
    classifier.mean = json::value_to<Vector>(root.at("mean"));
    classifier.weights = {std::ssize(classifier.labels), std::ssize(classifier.mean) + 1,
                          json::value_to<std::vector<double>>(root.at("weights"))};
    if (classifier.labels.size() < 2 || classifier.mean.empty() ||
        std::ssize(classifier.weights.Values()) != classifier.weights.Rows() * classifier.weights.Cols())
      throw Error("it is damaged: its weights do not fit its labels");
  };
  WithContext(input.Name(), [&] {
    ReadVersionedJson(input.ReadRest(), kClassifierVersionKey, kClassifierVersion, "a classifier", use);
  });
  return classifier;
}

void Classifier::Write(const std::string& wxfilename) const {
  const json::object root = {{kClassifierVersionKey, kClassifierVersion},
                             {"labels", json::value_from(labels)},
                             {"mean", json::value_from(mean)},
                             {"weights", json::value_from(weights.Values())}};
  WriteWholeFile(wxfilename, json::serialize(root) + "\n", {"a classifier", R"(\{"timbre_classifier_version")"});
}

void ClassifyTable(const Classifier& classifier, const std::string& rspecifier, const std::string& wxfilename,
                   const std::string& scores_wxfilename, const JobOptions& options) {
  Output output(wxfilename, {"a list of labels with their probabilities", R"(\S+ \S+ [01]\.\d{4}\n)"});
  const auto scores = scores_wxfilename.empty() ? nullptr : std::make_unique<Output>(scores_wxfilename, ScoresFile());
  const auto write = [&](const std::string& key, const std::vector<double>& posteriors) {
    const auto best = std::ranges::max_element(posteriors);
    output.Write(Format("{} {} {:.4f}\n", key, classifier.labels[best - posteriors.begin()], std::exp(*best)));
    for (int64_t label = 0; scores && label < std::ssize(posteriors); ++label) {
      std::vector<double> others = posteriors;
      others.erase(others.begin() + label);
      const double ratio = posteriors[label] - LogSumExp(others) + std::log(static_cast<double>(others.size()));
      scores->Write(Format("{} {} {:.7f}\n", classifier.labels[label], key, ratio));
    }
  };
  TableReader<Vector> reader(rspecifier);
  ForEachItem(
      reader, options, [&](const std::string& key, const Vector& row) { return classifier.LogPosteriors(key, row); },
      write);
  if (scores) scores->Commit();
  output.Commit();
}

}  // namespace timbre
