#include "backend/scores.h"

#include <boost/unordered/unordered_flat_map.hpp>
#include <cmath>
#include <limits>

#include "base/line_reader.h"
#include "base/log.h"
#include "base/output.h"

namespace timbre {

namespace {

// NaN stands for a score that has not been read.
using ScoreMap = boost::unordered_flat_map<uint64_t, LabelledScore>;

uint64_t PairKey(uint32_t enroll, uint32_t test) { return uint64_t{enroll} << 32 | test; }

ScoreMap IndexTrials(const TrialList& list) {
  ScoreMap scores(list.trials.size());
  for (const Trial& trial : list.trials) {
    if (trial.label == TrialLabel::kNone)
      throw Error("{} has no labels. Add target or nontarget to each line", Quote(list.name));
    const LabelledScore unscored{std::numeric_limits<double>::quiet_NaN(), trial.label == TrialLabel::kTarget};
    if (scores.emplace(PairKey(trial.enroll, trial.test), unscored).first->second.is_target != unscored.is_target) {
      throw Error("{}: the trial {} is both a target and a non-target", list.name, Quote(list.Describe(trial)));
    }
  }
  return scores;
}

void FillScores(LineReader& lines, const TrialList& list, ScoreMap& scores) {
  int64_t unused = 0;
  while (lines.Next()) {
    try {
      const std::vector<std::string_view> words = Split(lines.Line());
      if (words.size() != 3)
        throw Error("{} is not \"enroll test score\", with spaces or tabs between", Quote(lines.Line()));
      const auto score = ParseNumber<double>(words[2]);
      const auto entry = scores.find(PairKey(list.enroll_keys.Find(words[0]), list.test_keys.Find(words[1])));
      if (entry == scores.end()) {
        ++unused;
      } else if (std::isnan(entry->second.score) || entry->second.score == score) {
        entry->second.score = score;
      } else {
        throw Error("the trial \"{} {}\" already has another score", words[0], words[1]);
      }
    } catch (const Error& error) {
      throw Error("{}: {}", lines.Where(), error.what());
    }
  }
  if (unused > 0) Log("{} scores belong to no trial and are not used", unused);
}

}  // namespace

void WriteScores(const std::string& wxfilename, const TrialList& list, const std::vector<double>& scores) {
  Output output(wxfilename);
  for (size_t i = 0; i < scores.size(); ++i)
    output.Write(Format("{} {:.7f}\n", list.Describe(list.trials[i]), scores[i]));
  output.Commit();
}

std::vector<LabelledScore> ReadLabelledScores(const std::string& rxfilename, const TrialList& list) {
  ScoreMap scores = IndexTrials(list);
  LineReader lines(rxfilename);
  FillScores(lines, list, scores);

  std::vector<LabelledScore> result;
  result.reserve(list.trials.size());
  std::vector<std::string> first_missing;
  int64_t missing = 0;
  for (const Trial& trial : list.trials) {
    result.push_back(scores.at(PairKey(trial.enroll, trial.test)));
    if (std::isnan(result.back().score) && ++missing <= 3) first_missing.push_back(Quote(list.Describe(trial)));
  }
  if (missing > 0) {
    throw Error("{} has no score for {} of the {} trials, first {}. Score this trial list again", Quote(lines.Name()),
                missing, list.trials.size(), Join(first_missing));
  }
  return result;
}

}  // namespace timbre
