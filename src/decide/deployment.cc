#include "decide/deployment.h"

#include <algorithm>
#include <set>

#include "backend/bootstrap.h"
#include "backend/plda_training.h"
#include "backend/transforms.h"
#include "base/log.h"
#include "base/tool.h"
#include "convert/import.h"
#include "decide/speaker_sample.h"
#include "decide/stored_chain.h"

namespace timbre {

namespace {

constexpr double kUsualRate = 0.01;
constexpr double kHighestUsefulRate = 0.2;
constexpr int64_t kSmallestCohort = 20;

void RequireStrangers(const Model& model, const DataDir& train, const DataDir& held_out) {
  const std::set<std::string> labels(model.labels.begin(), model.labels.end());
  std::vector<std::string> known;
  std::ranges::copy_if(held_out.speakers, std::back_inserter(known), [&](const std::string& speaker) {
    return labels.contains(speaker) || std::ranges::binary_search(train.speakers, speaker);
  });
  if (known.empty()) return;
  throw Error(
      "the network or {} knows {}, so their scores would promise too much. Hold out others, or if these are other "
      "people, add --allow-same-names",
      Quote(train.path), CountAndFirst(known, "the held-out speakers"));
}

ScoringChain FitScorer(const SpeakerSample& train, const DeploymentOptions& options) {
  const int threads = options.job.num_threads;
  const Matrix raw = train.prints.Rows();
  ScoringChain chain;
  Projection& projection = chain.scorer.projection;
  projection.mean = MeanOfRows(raw);
  if (options.lda_dim > 0)
    projection.matrix = TrainLda(projection.Apply(raw, train.prints.keys), train.speakers, {options.lda_dim}, threads);
  projection.length = options.scoring == Scoring::kPlda ? Length::kRootOfDim : Length::kOne;
  const Matrix rows = projection.Apply(raw, train.prints.keys, threads);
  if (options.scoring == Scoring::kPlda) chain.scorer.plda = TrainPlda(rows, train.speakers, {}, threads);

  // PLDA would take a speaker's mean for one utterance, and stretch it.
  const Matrix candidates = chain.scorer.plda ? rows : GroupMeans(rows, train.speakers);
  const int64_t wanted = options.cohort_size >= 0 ? options.cohort_size : chain.scorer.plda ? 0 : 6000;
  const int64_t size = std::min(wanted, candidates.Rows());
  if (size < kSmallestCohort) {
    if (wanted > 0) Warn("a cohort of {} is too small, so the scores are not normalised", size);
    return chain;
  }
  chain.cohort = Matrix(size, rows.Cols());
  for (int64_t i = 0; i < size; ++i)
    std::ranges::copy(candidates.Row(i * candidates.Rows() / size), chain.cohort.Row(i).begin());
  chain.cohort_top = std::min(options.cohort_top, size);
  return chain;
}

// A rate needs enough errors to be counted, and at least one pair of speakers to make them.
double ChooseRate(std::optional<double> wanted, const TrialPairs& pairs, int64_t speakers) {
  const auto targets = static_cast<double>(std::ranges::count(pairs, true, &TrialPair::is_target));
  const double others = static_cast<double>(pairs.size()) - targets;
  const double lowest = std::max(kErrorsToTrust / others, 2.0 / static_cast<double>(speakers * (speakers - 1)));
  const std::string what =
      Format("{} target and {} non-target trials of {} held-out speakers cannot support", targets, others, speakers);
  if (targets < kErrorsToTrust || lowest > kHighestUsefulRate)
    throw Error("{} a threshold. Hold out more speakers, with more utterances", what);
  if (wanted && *wanted < lowest * (1 - 1e-9)) {
    throw Error(
        "{} a false-accept rate of {}: it takes {:.0f} non-target trials and {:.0f} speakers. Hold out more, or ask "
        "for "
        "{:.2g} or above",
        what, *wanted, std::ceil(kErrorsToTrust / *wanted), std::ceil(0.5 + std::sqrt(0.25 + 2 / *wanted)),
        lowest * 1.05);
  }
  if (!wanted && lowest > kUsualRate) Warn("{} a false-accept rate of {}. Taking {:.3g}", what, kUsualRate, lowest);
  return wanted.value_or(std::max(kUsualRate, lowest));
}

void FitDecision(const SpeakerSample& held_out, const DeploymentOptions& options, StoredChain& stored) {
  const TrialPairs pairs = held_out.AllPairs();
  stored.false_accept_rate = ChooseRate(options.false_accept_rate, pairs, held_out.speakers.Size());
  ScoringChain& chain = stored.chain;
  const Voiceprints& prints = held_out.prints;
  const Side side = chain.Prepare(prints.Rows(), prints.keys, {.seconds = prints.seconds}, options.job.num_threads);
  chain.usual_length = side.MeanLength();
  std::vector<std::vector<double>> scores(1);
  std::vector<CalibrationTrial> trials;
  for (const auto& [a, b, is_target] : pairs) {
    scores[0].push_back(chain.Score(side, a, side, b));
    trials.push_back({is_target, &side.qualities[a], &side.qualities[b]});
  }
  std::vector<Quality> qualities;
  for (const std::string& name : options.qualities) {
    if (name != "none") qualities.push_back(ParseQuality(name));
  }
  chain.calibration = TrainCalibration(scores, trials, qualities, 0.5);
  if (chain.calibration->weights[0] <= 0)
    throw Error(
        "the scores cannot support a threshold: they do not tell the held-out speakers apart. Train the network first");

  SpeakerTrials calibrated;
  for (size_t i = 0; i < pairs.size(); ++i) {
    calibrated.scores.push_back(
        {chain.calibration->Apply({&scores[0][i], 1}, *trials[i].a, *trials[i].b), trials[i].is_target});
    calibrated.speakers.emplace_back(held_out.owners[pairs[i].first], held_out.owners[pairs[i].second]);
  }
  calibrated.Sort();
  const OperatingPoint point = PointAtFalseAcceptRate(calibrated.scores, stored.false_accept_rate);
  chain.threshold = point.threshold;
  const Intervals likely = Bootstrap(calibrated, {}, point.threshold, 200, 0, options.job.num_threads);
  Log("threshold {:.4f}. On the {} held-out speakers, with 95% intervals: false accepts {:.2f}% ({:.2f} to {:.2f}), "
      "misses "
      "{:.2f}% ({:.2f} to {:.2f})",
      point.threshold, likely.num_speakers, 100 * point.false_accept_rate, 100 * likely.false_accept_rate.low,
      100 * likely.false_accept_rate.high, 100 * point.miss_rate, 100 * likely.miss_rate.low,
      100 * likely.miss_rate.high);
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
  options.Add("false-accept-rate", &false_accept_rate,
              "Share of impostors to let in; by default 0.01, or the lowest that the held-out speakers support");
  options.AddChoice("scoring", &scoring, {"cosine", "plda"}, "How two embeddings are compared");
  options.Add("lda-dim", &lda_dim, "If not 0, first project to this many dimensions by LDA", {0});
  options.Add("cohort-size", &cohort_size,
              "Most training speakers to normalise scores against, or for PLDA utterances; -1 for 6000, or for PLDA 0",
              {-1});
  options.Add("cohort-top", &cohort_top, "How many of the nearest count; 0 for all", {0});
  options.Add({"qualities", "What calibration also goes by: duration, magnitude, cohort-mean; or none",
               [this](std::string_view text) {
                 qualities.clear();
                 for (const std::string_view name : Split(text, ", "))
                   qualities.push_back(name == "none" ? "none" : QualityNames()[ParseQuality(name)]);
               },
               [this] { return Join(qualities, ","); }});
  options.Add("train-utterances", &train_utterances, "Most to embed of the training speakers", {2});
  options.Add("held-out-utterances", &held_out_utterances, "Most to embed of the held-out speakers", {2, 10'000});
  options.Add("train-vectors", &train_vectors,
              "Rspecifier of this model's embeddings of training utterances, to save time");
  options.Add("allow-same-names", &same_names,
              "Held-out speakers with the names of training speakers are other people");
  options.Add("teacher", &teacher, "Declares the model a student of this one, whose galleries then take it");
  judge.Register(options);
  AddThreadsOption(options, &job.num_threads);
  job.Register(options);
}

Model Deploy(Model model, const DeploymentOptions& options, const std::string& train_dir,
             const std::string& held_out_dir) {
  if (const double rate = options.false_accept_rate.value_or(kUsualRate); rate <= 0 || rate >= 1)
    throw UsageError("--false-accept-rate is a share between 0 and 1, such as 0.01 for 1%");
  const DataDir train = DataDir::Read(train_dir, InputKind::kAuto);
  const DataDir held_out = DataDir::Read(held_out_dir, InputKind::kAuto);
  if (!options.same_names) RequireStrangers(model, train, held_out);
  std::erase_if(model.tensors, [](const auto& entry) { return entry.first.starts_with("classifier."); });
  model.labels.clear();
  model.heads.clear();
  model.chain.clear();
  const Judge judge(model, options.judge, options.job.num_threads);
  if (!options.teacher.empty()) model.teacher = TeacherOf(options.teacher, judge.Network().Dim());

  const SpeakerSample strangers = SpeakerSample::Embed(judge, held_out, options.held_out_utterances, options.job);
  StoredChain stored{FitScorer(options.train_vectors.empty()
                                   ? SpeakerSample::Embed(judge, train, options.train_utterances, options.job)
                                   : SpeakerSample::Read(judge, train, options.train_vectors),
                               options),
                     judge.Extraction()};
  FitDecision(strangers, options, stored);
  model.graph.SetOutputs(judge.Extraction().at("position"), model.graph.TrainingPosition());
  stored.AttachTo(model);
  return model;
}

}  // namespace timbre
