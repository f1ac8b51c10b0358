#include "train/validator.h"

#include <map>

#include "backend/cosine.h"
#include "backend/metrics.h"
#include "base/log.h"
#include "train/loader.h"

namespace timbre {

namespace {

// All pairs are scored, so the cost grows with the square.
constexpr int64_t kMaxPairedUtterances = 3000;

struct Embedded {
  int speaker;
  Vector unit;
};

double EerOverPairs(const std::vector<Embedded>& items) {
  std::vector<LabelledScore> scores;
  for (size_t i = 0; i < items.size(); ++i) {
    for (size_t j = 0; j < i; ++j)
      scores.push_back({Dot(items[i].unit, items[j].unit), items[i].speaker == items[j].speaker});
  }
  return ComputeMetrics(std::move(scores)).eer_percent;
}

}  // namespace

std::string Validation::Describe() const {
  std::vector<std::string> parts;
  if (tally.chunks > 0)
    parts.push_back(Format("loss {:.3f}, accuracy {:.1f}%", tally.MeanLoss(), 100 * tally.Accuracy()));
  if (eer_percent) parts.push_back(Format("EER {:.2f}%", *eer_percent));
  return Join(parts);
}

Validator::Validator(const Model& model, const TrainOptions& options)
    : data_(DataDir::Read(options.valid_data, options.input)),
      maker_(data_, model.front_end, options.run.chunks),
      batch_size_(options.run.chunks.batch_size),
      num_loader_threads_(options.num_loader_threads) {
  std::map<std::string, int64_t> labels;
  for (int64_t row = 0; row < std::ssize(model.labels); ++row) labels[model.labels[row]] = row;
  std::vector<ChunkPlan> unknown;
  for (const Utterance& utterance : data_.utterances) {
    const auto label = labels.find(data_.speakers[utterance.speaker]);
    const bool known = label != labels.end();
    (known ? plans_ : unknown)
        .push_back(
            {.utterance = &utterance, .label = known ? label->second : -1, .dither_seed = DitherSeed(utterance.key)});
  }

  const int64_t paired = std::min(std::ssize(unknown), kMaxPairedUtterances);
  if (paired < std::ssize(unknown))
    Log("validating on {} of the {} utterances of new speakers, evenly spaced", paired, unknown.size());
  std::set<int> speakers;
  for (int64_t i = 0; i < paired; ++i) {
    plans_.push_back(unknown[i * std::ssize(unknown) / paired]);
    speakers.insert(plans_.back().utterance->speaker);
  }
  has_pairs_ = speakers.size() > 1 && std::ssize(speakers) < paired;
  if (!has_pairs_ && unknown.size() == data_.utterances.size()) {
    throw Error(
        "{} gives no figure. It needs utterances of training speakers, or two other speakers and two utterances of one",
        Quote(data_.path));
  }
}

Validation Validator::Run(const Learner& learner) const {
  const int64_t num_batches = (std::ssize(plans_) + batch_size_ - 1) / batch_size_;
  const auto plan = [&](int64_t batch) {
    return std::vector(plans_.begin() + batch * batch_size_,
                       plans_.begin() + std::min((batch + 1) * batch_size_, std::ssize(plans_)));
  };
  Loader loader(maker_, plan, 0, num_batches, num_loader_threads_);
  Validation validation;
  std::vector<Embedded> unknown;
  for (int64_t i = 0; i < num_batches; ++i) {
    const Batch batch = loader.Next();
    const auto [tally, embeddings] = learner.Evaluate(batch);
    validation.tally += tally;
    for (int64_t row = 0; row < embeddings.Rows(); ++row) {
      const ChunkPlan& chunk = batch.plans[row];
      if (chunk.label < 0)
        unknown.push_back(
            {chunk.utterance->speaker, CentreAndScale({embeddings.Row(row).begin(), embeddings.Row(row).end()})});
    }
  }
  if (has_pairs_) validation.eer_percent = EerOverPairs(unknown);
  return validation;
}

}  // namespace timbre
