#include "backend/scoring/calibration_job.h"

#include "backend/evaluation/scores.h"
#include "backend/vectors/embeddings.h"
#include "base/log.h"

namespace timbre {

namespace {

struct ScoredTrials {
  TrialList list;
  std::vector<std::vector<double>> scores;
  std::vector<Qualities> enrolled;
  std::vector<Qualities> tested;
  std::vector<Quality> given;

  ScoredTrials(const QualityLists& lists, const std::string& trials, const std::vector<std::string>& score_files)
      : list(TrialList::Read(trials)), enrolled(list.enroll_keys.Size()), tested(list.test_keys.Size()) {
    for (const Quality quality : {kLogDuration, kMagnitude, kCohortMean}) {
      if (lists.names[quality].empty()) continue;
      given.push_back(quality);
      const Script values = ReadList(lists.names[quality]);
      Fill(values, quality, list.enroll_keys, enrolled);
      Fill(values, quality, list.test_keys, tested);
    }
    for (const std::string& file : score_files) scores.push_back(ReadScores(file, list));
  }

  static void Fill(const Script& values, Quality quality, const KeyIndex& keys, std::vector<Qualities>& side) {
    for (size_t i = 0; i < side.size(); ++i) {
      const std::string& key = keys.Keys()[i];
      side[i][quality] = NumberOf(values, key);
      if (quality == kLogDuration)
        side[i][quality] = WithContext(values.Where(*values.Find(key)), [&] { return LogDuration(side[i][quality]); });
    }
  }
};

}  // namespace

void QualityLists::Register(Options& options) {
  options.Add("durations", &names[kLogDuration], "List of each key's seconds, such as utt2dur");
  options.Add("magnitudes", &names[kMagnitude], "List from --write-magnitudes of a scoring tool");
  options.Add("cohort-means", &names[kCohortMean], "List from --write-cohort-means of a scoring tool");
}

void TrainCalibrationOnFiles(const QualityLists& lists, double p_target, const std::string& trials_rxfilename,
                             const std::vector<std::string>& score_rxfilenames, const std::string& wxfilename) {
  const ScoredTrials data(lists, trials_rxfilename, score_rxfilenames);
  data.list.RequireLabels();
  std::vector<CalibrationTrial> trials;
  for (const Trial& trial : data.list.trials)
    trials.push_back({trial.label == TrialLabel::kTarget, &data.enrolled[trial.enroll], &data.tested[trial.test]});
  const Calibration calibration = TrainCalibration(data.scores, trials, data.given, p_target);
  for (size_t i = 0; i < calibration.weights.size(); ++i) {
    if (calibration.weights[i] > 0) continue;
    Warn("{} gets the weight {:.3g}: its higher scores do not speak for a target", Quote(score_rxfilenames[i]),
         calibration.weights[i]);
  }
  WriteWholeFile(wxfilename, calibration.ToJson() + "\n", {"a calibration", R"(\{"timbre_calibration_version")"});
}

void CalibrateFiles(const std::string& calibration_rxfilename, const QualityLists& lists,
                    const std::string& trials_rxfilename, const std::vector<std::string>& score_rxfilenames,
                    const std::string& wxfilename) {
  Input input(calibration_rxfilename);
  SkipByteOrderMark(input);
  const Calibration calibration = WithContext(input.Name(), [&] { return Calibration::FromJson(input.ReadRest()); });
  if (calibration.weights.size() != score_rxfilenames.size()) {
    throw Error("{} was trained on {} score files, but {} are given. Give the same systems, in the same order",
                Quote(input.Name()), calibration.weights.size(), score_rxfilenames.size());
  }
  for (const Quality quality : {kLogDuration, kMagnitude, kCohortMean}) {
    if (calibration.Uses(quality) != lists.names[quality].empty()) continue;
    throw Error("{} was trained {} --{}s. Apply it in the same way", Quote(input.Name()),
                calibration.Uses(quality) ? "with" : "without", QualityNames()[quality]);
  }
  const ScoredTrials data(lists, trials_rxfilename, score_rxfilenames);
  std::vector<double> scores(data.scores.size());
  WriteScores(wxfilename, data.list, 1, [&](size_t i) {
    for (size_t system = 0; system < scores.size(); ++system) scores[system] = data.scores[system][i];
    return calibration.Apply(scores, data.enrolled[data.list.trials[i].enroll], data.tested[data.list.trials[i].test]);
  });
}

}  // namespace timbre
