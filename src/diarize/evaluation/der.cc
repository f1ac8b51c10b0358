#include "diarize/evaluation/der.h"

#include <algorithm>
#include <set>

#include "backend/vectors/embeddings.h"
#include "base/json.h"
#include "base/log.h"
#include "diarize/clustering/assignment.h"

namespace timbre {

namespace {

enum Track : size_t { kReference, kHypothesis, kCollar, kUem, kNumTracks };

struct Event {
  double time;
  int change;  // Ends sort before starts.
  Track track;
  int32_t speaker;

  auto operator<=>(const Event&) const = default;
};

// How long each reference speaker and each hypothesis speaker talks, and how long each such pair talks at once.
struct SpeakingTimes {
  std::vector<double> reference;
  std::vector<double> hypothesis;
  BasicMatrix<double> both;

  SpeakingTimes(int64_t rows, int64_t cols) : reference(rows), hypothesis(cols), both(rows, cols) {}

  void Add(const std::set<int32_t>& rows, const std::set<int32_t>& cols, double seconds) {
    for (const int32_t col : cols) hypothesis[col] += seconds;
    for (const int32_t row : rows) {
      reference[row] += seconds;
      for (const int32_t col : cols) both(row, col) += seconds;
    }
  }
};

// A speaker's own overlapping turns count once.
KeyIndex AddTurns(const std::vector<Turn>& turns, Track track, double collar, std::vector<Event>& events) {
  ByRecording<TimeSpan> by_speaker;
  for (const Turn& turn : turns) by_speaker[turn.speaker].push_back(turn.time);
  KeyIndex names;
  for (const auto& [name, spans] : by_speaker) {
    const int32_t speaker = names.Add(name);
    for (const auto& [start, end] : MergeSpans(spans)) {
      events.insert(events.end(), {{start, 1, track, speaker}, {end, -1, track, speaker}});
      if (collar == 0) continue;
      for (const double edge : {start, end})
        events.insert(events.end(), {{edge - collar, 1, kCollar, 0}, {edge + collar, -1, kCollar, 0}});
    }
  }
  return names;
}

void AddJaccardErrors(SpeakingTimes all, DiarizationErrors& errors) {
  const auto talks = [](double seconds) { return seconds > 1e-9; };
  errors.num_speakers = std::ranges::count_if(all.reference, talks);
  errors.num_found = std::ranges::count_if(all.hypothesis, talks);
  for (int64_t row = 0; row < all.both.Rows(); ++row) {
    for (int64_t col = 0; col < all.both.Cols(); ++col) {
      double& both = all.both(row, col);
      both = talks(both) ? both / (all.reference[row] + all.hypothesis[col] - both) : 0;
    }
  }
  errors.jaccard_sum = static_cast<double>(errors.num_speakers);
  const std::vector<int64_t> assignment = BestAssignment(all.both);
  for (int64_t row = 0; row < all.both.Rows(); ++row)
    errors.jaccard_sum -= assignment[row] < 0 ? 0 : all.both(row, assignment[row]);
}

void ScoreRecording(const DerOptions& options, const std::vector<TimeSpan>& scored, ScoredRecording& recording) {
  std::vector<Event> events;
  const KeyIndex truth = AddTurns(recording.reference, kReference, options.collar_seconds, events);
  const KeyIndex found = AddTurns(recording.hypothesis, kHypothesis, 0, events);
  for (const auto& [start, end] : scored) events.insert(events.end(), {{start, 1, kUem, 0}, {end, -1, kUem, 0}});
  std::ranges::sort(events);

  DiarizationErrors& errors = recording.errors;
  SpeakingTimes all(truth.Size(), found.Size());
  SpeakingTimes counted = all;
  std::map<std::pair<Track, int32_t>, int> depths;
  std::array<std::set<int32_t>, kNumTracks> active;
  double now = 0;
  for (const Event& event : events) {
    const double seconds = event.time - std::exchange(now, event.time);
    const auto speakers = static_cast<double>(active[kReference].size());
    const auto guesses = static_cast<double>(active[kHypothesis].size());
    if (!active[kUem].empty()) all.Add(active[kReference], active[kHypothesis], seconds);
    if (!active[kUem].empty() && active[kCollar].empty() && !(options.ignore_overlaps && speakers > 1)) {
      counted.Add(active[kReference], active[kHypothesis], seconds);
      errors.speech += seconds * speakers;
      errors.missed += seconds * std::max(speakers - guesses, 0.0);
      errors.false_alarm += seconds * std::max(guesses - speakers, 0.0);
      errors.confused += seconds * std::min(speakers, guesses);
    }
    auto& depth = depths[{event.track, event.speaker}];
    depth += event.change;
    if (depth > 0) {
      active[event.track].insert(event.speaker);
    } else {
      active[event.track].erase(event.speaker);
    }
  }
  const std::vector<int64_t> assignment = BestAssignment(counted.both);
  for (int64_t row = 0; row < truth.Size(); ++row) {
    if (assignment[row] < 0 || counted.both(row, assignment[row]) == 0) continue;
    errors.confused -= counted.both(row, assignment[row]);
    recording.mapping[found.Keys()[assignment[row]]] = truth.Keys()[row];
  }
  if (errors.confused < 1e-9 * errors.speech) errors.confused = 0;
  AddJaccardErrors(std::move(all), errors);
}

std::vector<std::string> NotIn(const auto& others, const ByRecording<Turn>& turns) {
  std::vector<std::string> names;
  for (const auto& [name, own] : turns) {
    if (!others.contains(name)) names.push_back(name);
  }
  return names;
}

void CheckNames(const ByRecording<Turn>& reference, const ByRecording<Turn>& hypothesis) {
  const std::vector<std::string> undiarized = NotIn(hypothesis, reference);
  const std::vector<std::string> unknown = NotIn(reference, hypothesis);
  if (!unknown.empty() && unknown.size() == hypothesis.size()) {
    throw Error("the reference has none of the hypothesis's recordings: it has {}, not {}. Use the same names in both",
                Quote(reference.begin()->first), Quote(unknown[0]));
  }
  if (!undiarized.empty())
    Warn("the hypothesis lacks {}. Their speech is all missed", CountAndFirst(undiarized, "the recordings"));
  if (!unknown.empty())
    Warn("the reference lacks {}. Their speech is all false alarm", CountAndFirst(unknown, "the recordings"));
}

json::object FiguresOf(const DiarizationErrors& errors) {
  return {{"der", errors.DerPercent()},
          {"missed", errors.Percent(errors.missed)},
          {"false_alarm", errors.Percent(errors.false_alarm)},
          {"confusion", errors.Percent(errors.confused)},
          {"jer", errors.JerPercent()},
          {"scored_seconds", errors.speech},
          {"num_speakers", errors.num_speakers},
          {"num_found", errors.num_found}};
}

}  // namespace

void DerOptions::Register(Options& options) {
  options.Add("collar", &collar_seconds, "Seconds on each side of a reference turn's start and end that are not scored",
              {0, 1e4});
  options.Add("ignore-overlaps", &ignore_overlaps, "Do not score where the reference has several speakers");
  options.Add("uem", &uem, "File of \"recording channel start end\" lines; only those times are scored");
}

void DiarizationErrors::Add(const DiarizationErrors& other) {
  speech += other.speech;
  missed += other.missed;
  false_alarm += other.false_alarm;
  confused += other.confused;
  jaccard_sum += other.jaccard_sum;
  num_speakers += other.num_speakers;
  num_found += other.num_found;
}

double DiarizationErrors::Percent(double seconds) const {
  return speech > 0 ? 100 * seconds / speech : seconds > 0 ? 100 : 0;
}

double DiarizationErrors::JerPercent() const {
  return num_speakers > 0 ? 100 * std::max(jaccard_sum, 0.0) / static_cast<double>(num_speakers)
         : num_found > 0  ? 100
                          : 0;
}

std::string DiarizationErrors::Describe() const {
  return Format("DER {:.2f}%  missed {:.2f}%  false alarm {:.2f}%  confusion {:.2f}%  JER {:.2f}%  {:.1f} s scored",
                DerPercent(), Percent(missed), Percent(false_alarm), Percent(confused), JerPercent(), speech);
}

ScoredRecordings ScoredRecordings::Score(const DerOptions& options, const std::string& reference_rxfilename,
                                         const std::string& hypothesis_rxfilename) {
  ByRecording<Turn> reference = ReadRttm(reference_rxfilename);
  ByRecording<Turn> hypothesis = ReadRttm(hypothesis_rxfilename);
  if (reference.empty()) throw Error("{} is empty: it holds no SPEAKER lines", Quote(reference_rxfilename));
  ByRecording<TimeSpan> uem;
  if (!options.uem.empty()) {
    uem = ReadUem(options.uem);
    if (const auto left_out = NotIn(uem, reference); !left_out.empty())
      Warn("{} lacks {}. They are not scored", Quote(options.uem),
           CountAndFirst(left_out, "the reference's recordings"));
    for (auto* turns : {&reference, &hypothesis})
      std::erase_if(*turns, [&](const auto& own) { return !uem.contains(own.first); });
  }
  if (!reference.empty()) CheckNames(reference, hypothesis);

  ScoredRecordings result;
  for (auto& [name, turns] : reference) result.recordings[name].reference = std::move(turns);
  for (auto& [name, turns] : hypothesis) result.recordings[name].hypothesis = std::move(turns);
  for (auto& [name, recording] : result.recordings) {
    ScoreRecording(options, uem.empty() ? std::vector<TimeSpan>{{0, 1e9}} : uem.at(name), recording);
    result.total.Add(recording.errors);
  }
  if (result.total.speech < 1e-9)
    throw Error("none of the speech in {} is left to score. Check --collar and --uem", Quote(reference_rxfilename));
  return result;
}

std::string ScoredRecordings::AsText(bool per_recording) const {
  std::string text = total.Describe() + "\n";
  if (!per_recording) return text;
  for (const auto& [name, recording] : recordings) {
    text += Format("{}: {}  {} speakers, {} found:", name, recording.errors.Describe(), recording.errors.num_speakers,
                   recording.errors.num_found);
    for (const auto& [found, truth] : recording.mapping) text += Format(" {}={}", found, truth);
    text += "\n";
  }
  return text;
}

std::string ScoredRecordings::AsJson() const {
  json::object each;
  for (const auto& [name, recording] : recordings) {
    each[name] = FiguresOf(recording.errors);
    each[name].as_object()["mapping"] = json::value_from(recording.mapping);
  }
  json::object root = FiguresOf(total);
  root["recordings"] = each;
  return json::serialize(root) + "\n";
}

}  // namespace timbre
