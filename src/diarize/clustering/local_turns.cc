#include "diarize/clustering/local_turns.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "diarize/clustering/windows.h"

namespace timbre {

namespace {

double Middle(const TimeSpan& span) { return (span.start + span.end) / 2; }

std::map<std::string, int> NumberTracks(const std::vector<Turn>& local_turns) {
  std::map<std::string, int> numbers;
  for (const Turn& turn : local_turns) numbers.emplace(turn.speaker, numbers.size());
  return numbers;
}

// Calls `use` on the indices of `windows` from the nearest to `time` outwards, until it returns true or `reach` ends.
template <class Use>
void SearchOutwards(const std::vector<TimeSpan>& windows, double time, double reach, const Use& use) {
  int64_t after = std::ranges::lower_bound(windows, time, {}, Middle) - windows.begin();
  for (int64_t before = after - 1; before >= 0 || after < std::ssize(windows);) {
    const bool goes_back =
        after == std::ssize(windows) || (before >= 0 && time - Middle(windows[before]) < Middle(windows[after]) - time);
    const int64_t window = goes_back ? before-- : after++;
    if (std::abs(Middle(windows[window]) - time) > reach || use(window)) return;
  }
}

// Each cluster's talk so far.
class Talk {
 public:
  void Add(const std::string& name, const TimeSpan& time) { spans_[name].insert(time); }

  bool IsBusy(const std::string& name, const TimeSpan& time) {
    const std::set<TimeSpan>& spans = spans_[name];
    auto next = spans.lower_bound({time.end, 0});
    double shared = 0;
    for (int looked = 0; next != spans.begin() && looked < 8; ++looked) {
      --next;
      shared += std::max(0.0, std::min(next->end, time.end) - std::max(next->start, time.start));
    }
    return 2 * shared > time.Seconds();
  }

  std::vector<Turn> Turns() const {
    std::vector<Turn> turns;
    for (const auto& [name, spans] : spans_) {
      for (const TimeSpan& span : MergeSpans({spans.begin(), spans.end()}, 0)) turns.push_back({span, name});
    }
    std::ranges::stable_sort(turns, {}, &Turn::time);
    return turns;
  }

 private:
  std::map<std::string, std::set<TimeSpan>> spans_;
};

}  // namespace

std::vector<Turn> SoloParts(const std::vector<Turn>& local_turns) {
  std::vector<std::tuple<double, bool, size_t>> edges;  // Time, whether a turn starts, and which.
  for (size_t i = 0; i < local_turns.size(); ++i) {
    if (local_turns[i].time.Seconds() > 0)
      edges.insert(edges.end(), {{local_turns[i].time.start, true, i}, {local_turns[i].time.end, false, i}});
  }
  std::ranges::sort(edges);
  std::vector<Turn> parts;
  std::set<size_t> talking;
  for (double last = 0; const auto& [time, starts, turn] : edges) {
    if (talking.size() == 1 && time > last) parts.push_back({{last, time}, local_turns[*talking.begin()].speaker});
    starts ? void(talking.insert(turn)) : void(talking.erase(turn));
    last = time;
  }
  return parts;
}

std::vector<int> TracksOfWindows(const std::vector<Turn>& local_turns, const std::vector<TimeSpan>& windows) {
  const std::map<std::string, int> numbers = NumberTracks(local_turns);
  const std::vector<Turn> parts = SoloParts(local_turns);
  std::vector<int> tracks;
  for (const TimeSpan& window : windows) {
    const auto part = std::ranges::lower_bound(parts, Middle(window), {}, [](const Turn& own) { return own.time.end; });
    tracks.push_back(part != parts.end() && part->time.start <= Middle(window) ? numbers.at(part->speaker) : -1);
  }
  return tracks;
}

std::vector<Turn> LabelLocalTurns(const std::vector<Turn>& local_turns, const std::vector<TimeSpan>& windows,
                                  const std::vector<int>& labels, const std::vector<std::string>& names) {
  constexpr double kReachSeconds = 60;
  const std::map<std::string, int> numbers = NumberTracks(local_turns);
  const std::vector<int> tracks = TracksOfWindows(local_turns, windows);
  Talk talk;
  std::vector<const Turn*> without_windows;
  for (const Turn& turn : local_turns) {
    std::vector<TimeSpan> own;
    std::vector<int> own_labels;
    for (size_t i = std::ranges::lower_bound(windows, turn.time.start, {}, Middle) - windows.begin();
         i < windows.size() && Middle(windows[i]) < turn.time.end; ++i) {
      if (tracks[i] != numbers.at(turn.speaker)) continue;
      own.push_back(windows[i]);
      own_labels.push_back(labels[i]);
    }
    if (own.empty()) without_windows.push_back(&turn);
    for (const Turn& part : own.empty() ? std::vector<Turn>() : MakeTurns({turn.time}, own, own_labels, names))
      talk.Add(part.speaker, part.time);
  }
  for (const Turn* turn : without_windows) {
    // In order of preference: its own track, anyone who is not talking already, anyone.
    int label = -1;
    for (int tier = 0; tier < 3 && label < 0; ++tier) {
      SearchOutwards(windows, Middle(turn->time), tier < 2 ? kReachSeconds : INFINITY, [&](int64_t i) {
        if ((tier > 0 || tracks[i] == numbers.at(turn->speaker)) &&
            (tier > 1 || !talk.IsBusy(names[labels[i]], turn->time)))
          label = labels[i];
        return label >= 0;
      });
    }
    talk.Add(names[std::max(label, 0)], turn->time);
  }
  return talk.Turns();
}

std::vector<Turn> WithoutOverlaps(const std::vector<Turn>& turns) {
  std::vector<Turn> kept;
  for (Turn turn : turns) {
    if (!kept.empty()) turn.time.start = std::max(turn.time.start, kept.back().time.end);
    if (turn.time.Seconds() > 0) kept.push_back(std::move(turn));
  }
  return kept;
}

}  // namespace timbre
