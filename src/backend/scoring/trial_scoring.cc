#include "backend/scoring/trial_scoring.h"

#include "backend/evaluation/scores.h"
#include "base/log.h"
#include "base/tool.h"

namespace timbre {

namespace {

// Groups the enrolment utterances of `speakers` by the spk2utt list `name`, and adds their keys to `utterances`.
Groups ReadEnrolments(const std::string& name, const KeyIndex& speakers, KeyIndex& utterances) {
  const Script spk2utt = ReadList(name);
  Groups groups;
  for (const std::string& speaker : speakers.Keys()) {
    const ScriptLine* line = spk2utt.Find(speaker);
    if (line == nullptr)
      throw Error("{} has no line for the trials' speaker {}", Quote(spk2utt.Name()), Quote(speaker));
    for (const std::string_view utterance : Split(line->value)) groups.Add(speaker, utterances.Add(utterance));
  }
  return groups;
}

std::vector<double> ReadCounts(const std::string& rspecifier, const KeyIndex& speakers) {
  std::vector<double> counts(speakers.Size());
  TableReader<int32_t> reader(IsSpecifier(rspecifier) ? rspecifier : "ark:" + rspecifier);
  while (const auto item = reader.Next()) {
    if (const int32_t number = speakers.Find(item->key); number >= 0) counts[number] = item->load();
  }
  for (size_t i = 0; i < counts.size(); ++i) {
    if (counts[i] < 1) throw Error("--num-utts gives {} no count of 1 or more. Add one", Quote(speakers.Keys()[i]));
  }
  return counts;
}

Embeddings SelectRows(const Embeddings& table, const KeyIndex& keys) {
  Embeddings picked{keys, Matrix(keys.Size(), table.rows.Cols())};
  for (int64_t row = 0; row < keys.Size(); ++row)
    std::ranges::copy(table.rows.Row(table.keys.Find(keys.Keys()[row])), picked.rows.Row(row).begin());
  return picked;
}

// The prepared embeddings of both sides of a trial list. Sides with the same table and no averaging share one copy.
class TrialSets {
 public:
  TrialSets(const ScoringChain& chain, const TrialScoringOptions& options, const TrialList& list,
            const std::string& enroll_rspecifier, const std::string& test_rspecifier)
      : chain_(chain), options_(options) {
    KeyIndex enroll_keys = options.spk2utt.empty() ? list.enroll_keys : KeyIndex();
    const Groups speakers =
        options.spk2utt.empty() ? Groups() : ReadEnrolments(options.spk2utt, list.enroll_keys, enroll_keys);
    ScoringChain::RowMetadata enrolment{.speakers = options.spk2utt.empty() ? nullptr : &speakers};
    if (!options.num_utts.empty()) enrolment.counts = ReadCounts(options.num_utts, enroll_keys);
    if (!options.durations.empty()) durations_ = ReadList(options.durations);

    const bool one_table = enroll_rspecifier == test_rspecifier;
    one_side_ = one_table && options.spk2utt.empty() && options.num_utts.empty();
    // A table that serves both sides is read only once, since it may be standard input.
    KeyIndex wanted = enroll_keys;
    for (const std::string& key : list.test_keys.Keys()) {
      const int32_t shared = one_table ? wanted.Add(key) : 0;
      test_rows_.push_back(one_side_ ? shared : static_cast<int32_t>(test_rows_.size()));
    }
    Embeddings table = Embeddings::ReadWanted(enroll_rspecifier, std::move(wanted), "the trials' keys");
    CheckOrigin(chain.origin, chain.threshold ? "the model" : "--cohort", table.origin, enroll_rspecifier);
    if (one_side_) {
      enrolled_ = Prepare(std::move(table), {});
      return;
    }
    Embeddings tests = one_table ? SelectRows(table, list.test_keys)
                                 : Embeddings::ReadWanted(test_rspecifier, list.test_keys, "the trials' keys");
    RequireSameDimension(Quote(table.keys.Keys()[0]), table.rows.Cols(), Quote(tests.keys.Keys()[0]),
                         tests.rows.Cols());
    CheckOrigin(chain.origin, chain.threshold ? "the model" : "--cohort", tests.origin, test_rspecifier);
    CheckOrigin(table.origin, enroll_rspecifier, tests.origin, test_rspecifier);
    if (one_table) table = SelectRows(table, enroll_keys);
    enrolled_ = Prepare(std::move(table), enrolment);
    tested_ = Prepare(std::move(tests), {});
  }

  double Score(const Trial& trial) const {
    return chain_.Score(enrolled_, trial.enroll, Tested(), test_rows_[trial.test]);
  }

  // Prefetches a trial's rows into the CPU cache, since trials come in any order.
  void Prefetch(const Trial& trial) const {
    __builtin_prefetch(&Tested().points.offsets[test_rows_[trial.test]]);
    for (const auto row : {enrolled_.points.rows.Row(trial.enroll), Tested().points.rows.Row(test_rows_[trial.test])}) {
      for (size_t i = 0; i < row.size(); i += 64 / sizeof(float)) __builtin_prefetch(&row[i], 0, 2);
    }
  }

  void WriteQuality(const TrialList& list, Quality quality, const std::string& wxfilename) const {
    if (wxfilename.empty()) return;
    Output output(wxfilename, {"a list of qualities", R"(\S+ [-+.e\d]+\n)"});
    for (int32_t i = 0; i < list.enroll_keys.Size(); ++i)
      output.Write(Format("{} {:.7g}\n", list.enroll_keys.Keys()[i], enrolled_.qualities[i][quality]));
    for (int32_t i = 0; i < list.test_keys.Size(); ++i) {
      const std::string& key = list.test_keys.Keys()[i];
      const double value = Tested().qualities[test_rows_[i]][quality];
      const int32_t also = list.enroll_keys.Find(key);
      if (also < 0) {
        output.Write(Format("{} {:.7g}\n", key, value));
      } else if (std::abs(enrolled_.qualities[also][quality] - value) > 1e-5 * std::abs(value)) {
        throw Error("{} names different vectors on the two sides, so it has no one quality. Rename one", Quote(key));
      }
    }
    output.Commit();
  }

 private:
  const PreparedEmbeddings& Tested() const { return one_side_ ? enrolled_ : tested_; }

  void CheckOrigin(const std::optional<Origin>& first, const std::string& first_name,
                   const std::optional<Origin>& second, const std::string& second_name) const {
    if (chain_.threshold && first && !second && first->extraction.contains("vad") &&
        first->extraction.at("vad") == "true" && FirstMention("vad"))
      Warn("the threshold holds only for embeddings that were extracted with --vad=true, as nnet-info shows it");
    if (!first || options_.allow_other_network) return;
    if (second) first->RequireSameNetwork(first_name, *second, second_name);
    if (chain_.threshold) RequireSameFrames(*first, second, second_name, options_.allow_whole_audio);
  }

  PreparedEmbeddings Prepare(Embeddings table, ScoringChain::RowMetadata metadata) const {
    if (durations_) {
      for (const std::string& key : table.keys.Keys()) metadata.seconds.push_back(NumberOf(*durations_, key));
    }
    PreparedEmbeddings side = chain_.Prepare(std::move(table.rows), table.keys.Keys(), metadata, options_.num_threads);
    chain_.RequireUsualLength(side.MeanLength());
    return side;
  }

  const ScoringChain& chain_;
  const TrialScoringOptions& options_;
  std::optional<Script> durations_;
  bool one_side_ = false;
  PreparedEmbeddings enrolled_;
  PreparedEmbeddings tested_;
  std::vector<int32_t> test_rows_;
};

}  // namespace

void CohortOptions::Register(Options& options) {
  options.Add("cohort", &rspecifier, "Rspecifier of other speakers' vectors, to normalise the scores against");
  options.Add("cohort-top", &top, "How many of the nearest count, for adaptive S-norm; 0 for all, which is S-norm",
              {0});
}

void CohortOptions::AddTo(ScoringChain& chain, int num_threads) const {
  if (rspecifier.empty()) {
    if (top != CohortOptions().top || !spk2utt.empty()) throw UsageError("the --cohort- options need --cohort");
    return;
  }
  WithContext("--cohort", [&] {
    Embeddings table = Embeddings::Read(rspecifier);
    chain.origin = table.origin;
    chain.cohort = chain.scorer.projection.Apply(std::move(table.rows), table.keys.Keys(), num_threads);
    if (!spk2utt.empty()) chain.cohort = GroupMeans(chain.cohort, Groups::FromSpk2Utt(ReadList(spk2utt), table.keys));
  });
  chain.cohort_top = top;
}

void TrialScoringOptions::Register(Options& options) {
  options.Add("spk2utt", &spk2utt, "The trials' first keys are speakers, enrolled with these utterances");
  options.Add("write-magnitudes", &magnitudes_out, "File for each vector's length, a quality for train-calibration");
  options.Add("write-cohort-means", &cohort_means_out, "File for each vector's mean score against the cohort");
  options.Add("allow-other-network", &allow_other_network, "Compare embeddings that different networks made");
  AddThreadsOption(options, &num_threads);
}

void ScoreTrials(const ScoringChain& chain, const TrialScoringOptions& options, const std::string& trials_rxfilename,
                 const std::string& enroll_rspecifier, const std::string& test_rspecifier,
                 const std::string& wxfilename) {
  if (!options.spk2utt.empty() && !options.num_utts.empty())
    throw UsageError("--spk2utt counts the utterances itself. --num-utts is for vectors that are already means");
  if (!options.cohort_means_out.empty() && chain.cohort.Rows() == 0)
    throw UsageError("--write-cohort-means needs --cohort");
  if (chain.Uses(kLogDuration) && options.durations.empty())
    throw UsageError("the calibration goes by duration. Give --durations, such as the data directory's utt2dur");
  const TrialList list = TrialList::Read(trials_rxfilename);
  const TrialSets sides(chain, options, list, enroll_rspecifier, test_rspecifier);
  sides.WriteQuality(list, kMagnitude, options.magnitudes_out);
  sides.WriteQuality(list, kCohortMean, options.cohort_means_out);
  WriteScores(wxfilename, list, options.num_threads, [&](size_t i) {
    constexpr size_t kAhead = 4;
    if (i + kAhead < list.trials.size()) sides.Prefetch(list.trials[i + kAhead]);
    return sides.Score(list.trials[i]);
  });
}

}  // namespace timbre
