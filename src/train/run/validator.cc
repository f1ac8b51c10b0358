#include "train/run/validator.h"

#include <map>

#include "backend/evaluation/all_pairs.h"
#include "backend/vectors/cosine.h"
#include "base/log.h"
#include "train/data/loader.h"
#include "train/optimizer/learner.h"
#include "train/run/stop_signal.h"

namespace timbre {

namespace {

// All pairs are scored, so the cost is quadratic in this number.
constexpr int64_t kMaxPairedUtterances = 3000;

// Takes up to an equal, evenly spaced sample of each speaker. Drops speakers if each would get too few target pairs.
std::vector<ChunkPlan> SampleBySpeaker(const std::vector<ChunkPlan>& all) {
  constexpr int64_t kLeastShare = 4;
  if (std::ssize(all) <= kMaxPairedUtterances) return all;
  std::map<int, std::vector<ChunkPlan>> by_speaker;
  for (const ChunkPlan& plan : all) by_speaker[plan.utterance->speaker].push_back(plan);
  std::vector<std::vector<ChunkPlan>> speakers;
  for (auto& [speaker, plans] : by_speaker) speakers.push_back(std::move(plans));
  std::ranges::stable_sort(speakers, std::greater(), &std::vector<ChunkPlan>::size);
  speakers.resize(std::min(std::ssize(speakers), kMaxPairedUtterances / kLeastShare));
  std::vector<ChunkPlan> sample;
  for (const std::vector<ChunkPlan>& plans : speakers) {
    const int64_t share = std::min(std::ssize(plans), kMaxPairedUtterances / std::ssize(speakers));
    for (int64_t i = 0; i < share; ++i) sample.push_back(plans[i * std::ssize(plans) / share]);
  }
  Log("validating on {} of the {} utterances of new speakers", sample.size(), all.size());
  return sample;
}

}  // namespace

std::string Validation::Describe() const {
  std::vector<std::string> parts;
  if (tally.chunks > 0)
    parts.push_back(Format("loss {:.3f}, {}accuracy {:.1f}%", tally.MeanLoss(),
                           top_k > 1 ? Format("top-{} ", top_k) : "", 100 * tally.Accuracy()));
  if (eer_percent) parts.push_back(Format("EER {:.2f}%", *eer_percent));
  return Join(parts);
}

Validator::Validator(const Model& model, const TrainOptions& options)
    : options_(options),
      data_(DataDir::Read(options.monitor.valid_data, options.input, options.objective.LearnsOnlyFrames())),
      maker_(data_, model.front_end, {.channels = options.chunks.channels}),
      metric_(options.monitor.metric) {
  if (options.objective.LearnsOnlyFrames()) {
    if (metric_ == Metric::kEer) throw UsageError("frame targets give no EER. Use --valid-metric=loss or accuracy");
    if (metric_ == Metric::kAuto) metric_ = Metric::kLoss;
    frames_.emplace(data_, model);
    for (const Utterance& utterance : data_.utterances)
      plans_.push_back({.utterance = &utterance, .seed = DitherSeed(utterance.key)});
    return;
  }
  std::map<std::string, int64_t> labels;
  for (int64_t row = 0; row < std::ssize(model.labels); ++row) labels[model.labels[row]] = row;
  // A run without speaker labels ignores the classifier, unless the metric is loss or accuracy.
  const bool could_pair = data_.speakers.size() > 1 && data_.speakers.size() < data_.utterances.size();
  if (options.objective.label_weight == 0 && could_pair && (metric_ == Metric::kAuto || metric_ == Metric::kEer)) {
    if (std::ranges::any_of(data_.speakers, [&](const std::string& speaker) { return labels.contains(speaker); }))
      Warn("the model was trained on speakers whose names {} has, so its EER may be optimistic", Quote(data_.path));
    labels.clear();
  }
  std::vector<ChunkPlan> unknown;
  for (const Utterance& utterance : data_.utterances) {
    const auto label = labels.find(data_.speakers[utterance.speaker]);
    const bool known = label != labels.end();
    (known ? plans_ : unknown)
        .push_back({.utterance = &utterance, .label = known ? label->second : -1, .seed = DitherSeed(utterance.key)});
  }

  const std::vector<ChunkPlan> paired = SampleBySpeaker(unknown);
  plans_.insert(plans_.end(), paired.begin(), paired.end());
  std::set<int> speakers;
  for (const ChunkPlan& plan : paired) speakers.insert(plan.utterance->speaker);
  has_pairs_ = speakers.size() > 1 && speakers.size() < paired.size();
  if (!has_pairs_ && unknown.size() == data_.utterances.size()) {
    throw Error(
        "{} gives no figure. It needs utterances of training speakers, or two other speakers and two utterances of one",
        Quote(data_.path));
  }
  if (metric_ == Metric::kAuto) metric_ = has_pairs_ ? Metric::kEer : Metric::kLoss;
  if (metric_ == Metric::kEer && !has_pairs_)
    throw Error("--valid-metric=eer needs two speakers in {} that training lacks, and two utterances of one",
                Quote(data_.path));
  if (metric_ != Metric::kEer && unknown.size() == data_.utterances.size())
    throw Error("--valid-metric=loss and accuracy need utterances of training speakers in {}. Use eer",
                Quote(data_.path));
}

uint64_t Validator::Fingerprint() const {
  return Random(data_.Fingerprint() ^ (frames_ ? frames_->Fingerprint() : 0), static_cast<int>(metric_),
                metric_ == Metric::kAccuracy ? options_.monitor.top_k : 1)
      .Next();
}

Validation Validator::Run(const Model& model) const {
  const int64_t size = options_.chunks.batch_size / options_.objective.accumulate;
  const int64_t num_batches = (std::ssize(plans_) + size - 1) / size;
  const auto plan = [&](int64_t batch) {
    return BatchPlan{{plans_.begin() + batch * size, plans_.begin() + std::min((batch + 1) * size, std::ssize(plans_))},
                     options_.chunks.chunk_frames};
  };
  Loader loader(
      plan, [&](BatchPlan chunks) { return maker_.MakeBatch(std::move(chunks)); }, 0, num_batches,
      options_.call.LoaderThreads());
  const Evaluator evaluate = MakeEvaluator(model, options_);
  Validation validation{.top_k = options_.monitor.top_k};
  std::vector<LabelledEmbedding> unknown;
  for (int64_t i = 0; i < num_batches; ++i) {
    ThrowIfStopWasAsked();
    Batch batch = loader.Next();
    if (frames_) frames_->AddTo(batch);
    Matrix embeddings;
    validation.tally += evaluate(batch, embeddings);
    for (int64_t row = 0; row < embeddings.Rows(); ++row) {
      const ChunkPlan& chunk = batch.chunks[row];
      if (!AllFinite<float>(embeddings.Row(row)))
        throw Error("{}: utterance {} gives an embedding that is not finite", data_.path, Quote(chunk.utterance->key));
      if (chunk.label < 0)
        unknown.push_back(
            {chunk.utterance->speaker, UnitLength({embeddings.Row(row).begin(), embeddings.Row(row).end()})});
    }
  }
  if (has_pairs_) validation.eer_percent = EerOverPairs(unknown);
  if (metric_ == Metric::kEer) {
    validation.score = *validation.eer_percent;
  } else {
    validation.score = metric_ == Metric::kLoss ? validation.tally.MeanLoss() : -validation.tally.Accuracy();
  }
  return validation;
}

}  // namespace timbre
