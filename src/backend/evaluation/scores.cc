#include "backend/evaluation/scores.h"

#include <boost/unordered/unordered_flat_map.hpp>
#include <cmath>
#include <limits>

#include "base/line_reader.h"
#include "base/log.h"
#include "base/ordered_pool.h"
#include "base/output.h"

namespace timbre {

namespace {

// NaN stands for a score that has not been read.
using ScoreMap = boost::unordered_flat_map<uint64_t, LabelledScore>;

uint64_t PairKey(uint32_t enroll, uint32_t test) { return uint64_t{enroll} << 32 | test; }

ScoreMap IndexTrials(const TrialList& list) {
  ScoreMap scores(list.trials.size());
  for (const Trial& trial : list.trials) {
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

std::vector<LabelledScore> JoinByKey(const std::string& rxfilename, const TrialList& list) {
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

void AppendLine(const TrialList& list, const Trial& trial, double score, std::string& text) {
  if (!(std::abs(score) < 1e30))
    throw Error("the score of {} overflows. Check the scale of its vectors", Quote(list.Describe(trial)));
  std::array<char, 48> digits{};
  char* end = std::to_chars(digits.begin(), digits.end(), score, std::chars_format::fixed, 7).ptr;
  text.append(list.enroll_keys.Keys()[trial.enroll]).push_back(' ');
  text.append(list.test_keys.Keys()[trial.test]).push_back(' ');
  text.append(digits.data(), end).push_back('\n');
}

}  // namespace

void WriteScores(const std::string& wxfilename, const TrialList& list, int num_threads,
                 const std::function<double(size_t)>& score) {
  constexpr size_t kBlock = 8192;
  Output output(wxfilename, ScoresFile());
  OrderedPool pool(PoolThreads(num_threads));
  for (size_t first = 0; first < list.trials.size(); first += kBlock) {
    pool.Submit([&, first] {
      std::vector<double> scores(std::min(kBlock, list.trials.size() - first));
      for (size_t i = 0; i < scores.size(); ++i) scores[i] = score(first + i);
      std::string text;
      for (size_t i = 0; i < scores.size(); ++i) {
        __builtin_prefetch(&list.test_keys.Keys()[list.trials[first + std::min(i + 8, scores.size() - 1)].test]);
        AppendLine(list, list.trials[first + i], scores[i], text);
      }
      return [&output, text = std::move(text)] { output.Write(text); };
    });
  }
  pool.DeliverAll();
  output.Commit();
}

std::vector<double> ReadScores(const std::string& rxfilename, const TrialList& list) {
  std::vector<double> scores;
  for (const LabelledScore& trial : JoinByKey(rxfilename, list)) scores.push_back(trial.score);
  return scores;
}

std::vector<LabelledScore> ReadLabelledScores(const std::string& rxfilename, const TrialList& list) {
  list.RequireLabels();
  return JoinByKey(rxfilename, list);
}

std::vector<LabelledScore> ReadScoresWithLabels(const std::string& rxfilename) {
  std::vector<LabelledScore> scores;
  for (LineReader lines(rxfilename); lines.Next();) {
    try {
      const TrialLabel label = ParseTrialLabel(lines.Rest());
      if (label == TrialLabel::kNone)
        throw Error(R"({} is not "score target" or "score nontarget". For scores with keys, use compute-metrics)",
                    Quote(lines.Line()));
      scores.push_back({ParseNumber<double>(lines.Key()), label == TrialLabel::kTarget});
    } catch (const Error& error) {
      throw Error("{}: {}", lines.Where(), error.what());
    }
  }
  if (scores.empty()) throw Error("{} holds no scores", Quote(rxfilename));
  return scores;
}

}  // namespace timbre
