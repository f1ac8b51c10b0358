#include "decide/deployment.h"

#include <algorithm>
#include <set>

#include "backend/evaluation/bootstrap.h"
#include "base/log.h"
#include "base/tool.h"
#include "convert/import/import.h"
#include "decide/threshold_fitter.h"

namespace timbre {

namespace {

constexpr double kDefaultFalseAcceptRate = 0.01;
constexpr std::array kChannels = {Condition::kMuLaw, Condition::kGsm, Condition::kMp3, Condition::kRoom,
                                  Condition::kNoise};
constexpr std::array kDegradations = {Condition::kMuLaw, Condition::kGsm,       Condition::kMp3,      Condition::kRoom,
                                      Condition::kNoise, Condition::kOneSecond, Condition::kNoisyCall};

void RequireUnseenSpeakers(const Model& model, const DataDir& train, const DataDir& held_out) {
  const std::set<std::string> labels(model.labels.begin(), model.labels.end());
  std::vector<std::string> known;
  std::ranges::copy_if(held_out.speakers, std::back_inserter(known), [&](const std::string& speaker) {
    return labels.contains(speaker) || std::ranges::binary_search(train.speakers, speaker);
  });
  if (known.empty()) return;
  throw Error(
      "the network{} knows {}, so their scores would promise too much. Hold out others, or if these are other "
      "people, add --allow-same-names",
      train.path.empty() ? "" : " or " + Quote(train.path), CountAndFirst(known, "the held-out speakers"));
}

struct TrialCounts {
  double targets = 0;
  double nontargets = 0;
  int64_t speakers = 0;
};

// Counts all pairs of utterances, which is the most trials that `data` can give.
TrialCounts CountTrials(const DataDir& data) {
  TrialCounts counts{.speakers = std::ssize(data.speakers)};
  std::vector<double> earlier(data.speakers.size());
  for (const Utterance& utterance : data.utterances) counts.targets += earlier[utterance.speaker]++;
  const auto size = static_cast<double>(data.utterances.size());
  counts.nontargets = size * (size - 1) / 2 - counts.targets;
  return counts;
}

TrialCounts CountTrials(const ConditionEmbeddings& copies, const TrialPairs& pairs) {
  TrialCounts counts{.speakers = copies.speakers.Size()};
  for (const TrialPair& pair : pairs) {
    if (copies.rows[pair.first] >= 0 && copies.rows[pair.second] >= 0)
      ++(pair.is_target ? counts.targets : counts.nontargets);
  }
  return counts;
}

// Measuring a false-accept rate takes 30 expected errors among the trials, and one among the pairs of speakers.
void RequireEnoughTrials(double rate, const TrialCounts& counts) {
  const auto [targets, nontargets, speakers] = counts;
  const double lowest = std::max(kErrorsToTrust / nontargets, 2.0 / static_cast<double>(speakers * (speakers - 1)));
  const std::string what = Format("{} target and {} non-target trials of {} held-out speakers cannot support", targets,
                                  nontargets, speakers);
  if (targets < kErrorsToTrust || lowest >= 0.5)
    throw InsufficientDataError("{} a threshold. Hold out more speakers, with more utterances", what);
  if (rate >= lowest * (1 - 1e-9)) return;
  throw InsufficientDataError(
      "{} a false-accept rate of {}: it takes {:.0f} non-target trials and {:.0f} speakers. Hold out more, or if you "
      "can let in so many impostors, give --false-accept-rate={:.2g}",
      what, rate, std::ceil(kErrorsToTrust / rate), std::ceil(0.5 + std::sqrt(0.25 + 2 / rate)), lowest * 1.05);
}

// Whether out-of-domain audio is likely to shift all embeddings in one direction, which raises their cosines. That
// happens to a network trained on few speakers, or to one whose embeddings reverberation or noise already shift far.
bool IsSensitiveToDomain(int64_t num_labels, const SpeakerSample& sample) {
  constexpr int64_t kManyLabels = 1000;
  constexpr double kFarShift = 0.3;
  return (num_labels > 0 && num_labels < kManyLabels) ||
         std::max(CommonShift(sample, Condition::kRoom), CommonShift(sample, Condition::kNoise)) > kFarShift;
}

// A shift that two embeddings share does not change their distance. The `cosine` chain covers reverberation and noise.
ScoringChain FitDistanceGuard(const SpeakerSample& sample, const ThresholdFitter& fitter, const ScoringChain& cosine) {
  ScoringChain guard{.scorer = {{.matrix = cosine.scorer.projection.matrix}},
                     .wideband_detector = cosine.wideband_detector,
                     .by_distance = true};
  fitter.Calibrate({}, guard);
  Calibration& calibration = *guard.calibration;
  const Calibration::Measure penalty = FitLengthPenalty(sample.AsIs(), guard.scorer.projection, calibration.weights[0]);
  calibration.measures = {penalty};
  calibration.bias -= (penalty.weight_of_lower + penalty.weight_of_higher) * penalty.lowest;
  fitter.SetThreshold(std::array{Condition::kMuLaw, Condition::kGsm, Condition::kMp3}, guard);
  return guard;
}

// Fits a chain, with its guards, so that the false-accept rate also holds on audio unlike the sample.
ScoringChain FitGuardedChain(const SpeakerSample& sample, const ThresholdFitter& fitter,
                             std::optional<ScoringChain> backend, const std::vector<std::string>& qualities,
                             bool is_domain_sensitive) {
  ScoringChain cosine = FitPlainCosine(sample, kChannels);
  cosine.wideband_detector = FitWidebandDetector(sample);
  fitter.Calibrate(qualities, cosine);
  fitter.SetThreshold(kDegradations, cosine);
  if (is_domain_sensitive) {
    Log("unfamiliar audio may sway this network, so the distance between embeddings gets a threshold too");
    cosine.guard = std::make_shared<const ScoringChain>(FitDistanceGuard(sample, fitter, cosine));
  }
  if (!backend) return cosine;
  // A trained back end is reliable only on audio like its training data, so plain cosine must also accept a trial.
  backend->wideband_detector = cosine.wideband_detector;
  fitter.Calibrate(qualities, *backend);
  fitter.SetThreshold(kDegradations, *backend);
  backend->guard = std::make_shared<const ScoringChain>(std::move(cosine));
  return std::move(*backend);
}

void LogErrorRates(const ScoringChain& chain, const SpeakerSample& sample, const TrialPairs& pairs, int num_threads) {
  SpeakerTrials trials;
  for (const ScoredTrial& trial :
       SampleScorer(chain, sample, num_threads).Score(pairs, Condition::kAsIs, Condition::kAsIs)) {
    trials.scores.push_back({trial.score, trial.is_target});
    trials.speakers.push_back(trial.speakers);
  }
  trials.Sort();
  const OperatingPoint point = PointAtThreshold(trials.scores, *chain.threshold);
  const Intervals intervals = Bootstrap(trials, {}, *chain.threshold, 200, 0, num_threads);
  Log("threshold {:.4f}. On the {} held-out speakers, with 95% intervals: false accepts {:.2f}% ({:.2f} to {:.2f}), "
      "misses {:.2f}% ({:.2f} to {:.2f})",
      *chain.threshold, intervals.num_speakers, 100 * point.false_accept_rate, 100 * intervals.false_accept_rate.low,
      100 * intervals.false_accept_rate.high, 100 * point.miss_rate, 100 * intervals.miss_rate.low,
      100 * intervals.miss_rate.high);
}

std::string TeacherOf(const std::string& name, int64_t dim) {
  const Model teacher = LoadNetwork(name);
  if (teacher.graph.PositionDim({}) != dim)
    throw Error("--teacher gives {} dimensions and this model {}, so it is not its student",
                teacher.graph.PositionDim({}), dim);
  return IdentityOf(teacher);
}

}  // namespace

void DeploymentOptions::Register(Options& options) {
  options.Add("false-accept-rate", &false_accept_rate, "Share of impostors to let in at most; by default 0.01");
  backend.Register(options);
  options.Add({"qualities", "What calibration also goes by: duration, magnitude, cohort-mean; or none",
               [this](std::string_view text) {
                 qualities.clear();
                 for (const std::string_view name : Split(text, ", "))
                   qualities.push_back(name == "none" ? "none" : QualityNames()[ParseQuality(name)]);
               },
               [this] { return Join(qualities, ","); }});
  options.Add(
      "matched-audio", &matched_audio,
      "All audio will be like the held-out audio, so fit on that alone. Impostors from elsewhere may then get in");
  options.Add("train-utterances", &train_utterances, "Most to embed of the training speakers", {2});
  options.Add("held-out-utterances", &held_out_utterances, "Most to embed of the held-out speakers", {2, 10'000});
  options.Add("copied-utterances", &copied_utterances, "Most of those to make degraded copies of", {100, 10'000});
  options.Add("train-vectors", &train_vectors,
              "Rspecifier of this model's embeddings of training utterances, to save time");
  options.Add("allow-same-names", &same_names,
              "Held-out speakers with the names of training speakers are other people");
  options.Add("teacher", &teacher, "Declares the model a student of this one, whose galleries then take it");
  AddSegmentationOption(options, &segmentation);
  verifier.Register(options);
  AddThreadsOption(options, &job.num_threads);
  job.Register(options);
}

Model Deploy(Model model, const DeploymentOptions& options, const std::string& train_dir,
             const std::string& held_out_dir) {
  const double rate = options.false_accept_rate.value_or(kDefaultFalseAcceptRate);
  if (rate <= 0 || rate >= 1) throw UsageError("--false-accept-rate is a share between 0 and 1, such as 0.01 for 1%");
  if (options.verifier.selection.detect_speech == false)
    throw UsageError("a threshold is fitted on detected speech. Remove --detect-speech=false");
  if (options.backend.cohort_size == 0 && std::ranges::count(options.qualities, QualityNames()[kCohortMean]) > 0)
    throw UsageError("--qualities=cohort-mean needs a cohort. Add --cohort-size=-1");
  if (options.backend.NeedsSpeakers() && train_dir.empty())
    throw UsageError("LDA, PLDA and a cohort need a data directory of training speakers, before the held-out one");
  const DataDir train = train_dir.empty() ? DataDir() : DataDir::Read(train_dir, InputKind::kAuto);
  const DataDir held_out = DataDir::Read(held_out_dir, InputKind::kAuto);
  if (!options.same_names) RequireUnseenSpeakers(model, train, held_out);
  RequireEnoughTrials(rate, CountTrials(held_out));
  const std::optional<StoredChain> earlier = StoredChain::Of(model);
  const int64_t num_labels = earlier ? earlier->training_speakers : std::ssize(model.labels);
  if (earlier && num_labels > 0 && !options.same_names) {
    throw Error(
        "a deployed model does not keep its training speakers' names, so the held-out ones cannot be checked against "
        "them. Give the model that it was made from, or add --allow-same-names");
  }
  std::erase_if(model.tensors, [](const auto& entry) { return entry.first.starts_with("classifier."); });
  model.labels.clear();
  model.heads.clear();
  model.chain.clear();
  model.detector = LoadSegmentation(options.segmentation, model);
  const Verifier verifier(model, options.verifier, options.job.num_threads);
  if (!options.teacher.empty()) model.teacher = TeacherOf(options.teacher, verifier.Network().Dim());

  const int threads = options.job.num_threads;
  const std::optional<Scorer> given = options.backend.ReadScorer(verifier.Network().Dim());
  std::optional<ScoringChain> backend;
  if (given) backend = ScoringChain{*given};
  if (options.backend.NeedsSpeakers()) {
    const SpeakerSample known = options.train_vectors.empty()
                                    ? SpeakerSample::Embed(verifier, train, {options.train_utterances}, options.job)
                                    : SpeakerSample::Read(verifier, train, options.train_vectors);
    backend = FitBackend(known.AsIs(), options.backend, given, threads);
  }
  const std::span<const Condition> conditions =
      std::span(kDegradations).first(options.matched_audio ? 0 : kDegradations.size());
  const SpeakerSample unseen = SpeakerSample::Embed(
      verifier, held_out, {options.held_out_utterances, conditions, options.copied_utterances}, options.job);
  const TrialPairs pairs = unseen.AllPairs();
  RequireEnoughTrials(rate, CountTrials(unseen.AsIs(), pairs));

  const ThresholdFitter fitter(unseen, pairs, rate, threads);
  ScoringChain chain = backend.value_or(ScoringChain::Cosine());
  if (options.matched_audio) {
    fitter.Calibrate(options.qualities, chain);
    fitter.SetThreshold({}, chain);
  } else {
    chain =
        FitGuardedChain(unseen, fitter, std::move(backend), options.qualities, IsSensitiveToDomain(num_labels, unseen));
  }
  chain.usual_length = unseen.AsIs().prints.PrepareFor(ScoringChain::Cosine()).MeanLength();
  chain.origin = verifier.EmbeddingOrigin();
  LogErrorRates(chain, unseen, pairs, threads);
  model.graph.SetOutputs(chain.origin->extraction.at("position"), model.graph.TrainingPosition());
  StoredChain{std::move(chain), rate, num_labels, options.matched_audio}.AttachTo(model);
  return model;
}

}  // namespace timbre
