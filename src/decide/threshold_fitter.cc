#include "decide/threshold_fitter.h"

#include <algorithm>

#include "backend/evaluation/bootstrap.h"

namespace timbre {

namespace {

using BandThresholds = std::array<std::optional<double>, kNumBands>;

// For each band with at least a quarter of the non-target trials, raises the threshold until the band meets `rate`.
void RaiseThresholds(const std::vector<ScoredTrial>& trials, double rate, int num_threads, BandThresholds& thresholds) {
  std::array<SpeakerTrials, kNumBands> impostors;
  size_t total = 0;
  for (const ScoredTrial& trial : trials) {
    if (trial.is_target) continue;
    impostors.at(trial.band).scores.push_back({trial.score, false});
    impostors.at(trial.band).speakers.push_back(trial.speakers);
    ++total;
  }
  for (size_t band = 0; band < kNumBands; ++band) {
    SpeakerTrials& own = impostors.at(band);
    if (4 * own.scores.size() < total || own.scores.empty()) continue;
    own.Sort();
    // Real telephone lines vary more than the simulated ones do.
    const double own_rate = band <= kNarrow ? rate / 2 : rate;
    thresholds.at(band) =
        std::max(thresholds.at(band).value_or(-INFINITY), BootstrapThreshold(own, own_rate, num_threads));
  }
}

}  // namespace

void ThresholdFitter::Calibrate(const std::vector<std::string>& quality_names, ScoringChain& chain) const {
  const SampleScorer scorer(chain, sample_, num_threads_);
  std::vector<std::vector<double>> scores(1);
  std::vector<CalibrationTrial> labels;
  for (const ScoredTrial& trial : scorer.Score(pairs_, Condition::kAsIs, Condition::kAsIs)) {
    scores[0].push_back(trial.score);
    labels.push_back({trial.is_target, trial.first, trial.second});
  }
  std::vector<Quality> qualities;
  for (const std::string& name : quality_names) {
    if (name != "none") qualities.push_back(ParseQuality(name));
  }
  chain.calibration = TrainCalibration(scores, labels, qualities, 0.5);
  if (chain.calibration->weights[0] <= 0)
    throw InsufficientDataError(
        "the scores cannot support a threshold: they do not tell the held-out speakers apart. Train the network first");
}

void ThresholdFitter::SetThreshold(std::span<const Condition> conditions, ScoringChain& chain) const {
  const SampleScorer scorer(chain, sample_, num_threads_);
  BandThresholds thresholds;
  RaiseThresholds(scorer.Score(pairs_, Condition::kAsIs, Condition::kAsIs), rate_, num_threads_, thresholds);
  for (const Condition condition : conditions) {
    for (const Condition first : {condition, Condition::kAsIs})
      RaiseThresholds(scorer.Score(pairs_, first, condition), rate_, num_threads_, thresholds);
  }
  // Impostors score higher in a narrower band. So a band with no trials takes the threshold of the next narrower one,
  // and no band has a lower threshold than a wider one.
  for (size_t band = 1; band < kNumBands; ++band) {
    if (!thresholds.at(band)) thresholds.at(band) = thresholds.at(band - 1);
  }
  const double threshold = thresholds[kWide].value();
  chain.threshold = threshold;
  chain.margins = {};
  double margin = 0;
  for (const Band band : {kWide, kMedium, kNarrow, kMuffled}) {
    if (thresholds.at(band)) chain.margins.at(band) = margin = std::max(margin, *thresholds.at(band) - threshold);
  }
}

}  // namespace timbre
