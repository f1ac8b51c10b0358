#include "extract/speaker_tracker.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <ranges>

namespace timbre {

// Pairs local speakers with the tracks that talk at the same time, the best pair first.
std::vector<int> SpeakerTracker::MatchTracks(const Matrix& activity) {
  constexpr double kLeastSharedSeconds = 0.15;
  const int speakers = static_cast<int>(activity.Cols()) - 2;
  std::map<std::pair<int, int>, double> shared;
  std::map<int, double> of_track;
  std::vector<double> of_speaker(speakers);
  for (int64_t row = 0; row < std::min(std::ssize(open_), activity.Rows()); ++row) {
    for (int speaker = 0; speaker < speakers; ++speaker) of_speaker[speaker] += activity(row, speaker);
    for (const auto& [track, sum] : open_[row].tracks) {
      of_track[track] += sum / open_[row].weight;
      for (int speaker = 0; speaker < speakers; ++speaker)
        shared[{speaker, track}] += activity(row, speaker) * sum / open_[row].weight;
    }
  }
  std::vector<std::pair<std::pair<int, int>, double>> pairs(shared.begin(), shared.end());
  std::ranges::stable_sort(pairs, std::greater(), [](const auto& pair) { return pair.second; });
  std::vector<int> tracks(speakers, -1);
  for (const auto& [pair, frames] : pairs) {
    const auto [speaker, track] = pair;
    if (tracks[speaker] < 0 && std::ranges::count(tracks, track) == 0 &&
        frames * times_.shift_seconds >= kLeastSharedSeconds &&
        2 * frames >= std::min(of_speaker[speaker], of_track[track]))
      tracks[speaker] = track;
  }
  for (int& track : tracks) track = track < 0 ? num_tracks_++ : track;
  return tracks;
}

void SpeakerTracker::Add(int64_t first_frame, const Matrix& activity) {
  for (; first_open_ < first_frame && !open_.empty(); open_.pop_front())
    AppendDecision(open_.front(), first_open_++, closed_);
  first_open_ = first_frame;
  const std::vector<int> tracks = MatchTracks(activity);
  open_.resize(std::max(std::ssize(open_), activity.Rows()));
  for (int64_t row = 0; row < activity.Rows(); ++row) {
    const auto weight =
        static_cast<float>(0.54 - 0.46 * std::cos(2 * std::numbers::pi * (row + 0.5) / activity.Rows()));
    Frame& frame = open_[row];
    frame.weight += weight;
    frame.speech += weight * activity(row, activity.Cols() - 2);
    frame.overlap += weight * activity(row, activity.Cols() - 1);
    for (int64_t speaker = 0; speaker < std::ssize(tracks); ++speaker) {
      if (activity(row, speaker) > 0.01) frame.tracks[tracks[speaker]] += weight * activity(row, speaker);
    }
  }
}

void SpeakerTracker::AppendDecision(const Frame& frame, int64_t number, std::vector<LocalTurn>& turns) const {
  std::vector<std::pair<int, float>> tracks(frame.tracks.begin(), frame.tracks.end());
  std::ranges::stable_sort(tracks, std::greater(), &std::pair<int, float>::second);
  const int count = frame.speech <= 0.5 * frame.weight ? 0 : frame.overlap <= 0.5 * frame.weight ? 1 : 2;
  const auto edge = [&](int64_t at) {
    return at == 0 ? 0 : std::round(1000 * (times_.first_seconds + (at - 0.5) * times_.shift_seconds)) / 1000;
  };
  for (const auto& [track, sum] : tracks | std::views::take(count)) {
    // The turns that reach this frame are the last two or three.
    auto recent = turns | std::views::reverse | std::views::take(8);
    const auto going = std::ranges::find_if(
        recent, [&](const LocalTurn& turn) { return turn.track == track && turn.time.end == edge(number); });
    if (going == recent.end()) {
      turns.push_back({{edge(number), edge(number + 1)}, track});
    } else {
      going->time.end = edge(number + 1);
    }
  }
}

std::vector<LocalTurn> SpeakerTracker::Turns(double max_pause, double since) const {
  std::vector<LocalTurn> all;
  std::ranges::copy_if(closed_, std::back_inserter(all), [&](const LocalTurn& turn) { return turn.time.end > since; });
  for (int64_t i = 0; i < std::ssize(open_); ++i) AppendDecision(open_[i], first_open_ + i, all);
  std::ranges::sort(all);
  std::vector<LocalTurn> joined;
  size_t latest = 0;  // The turn that ends last.
  for (const LocalTurn& turn : all) {
    if (!joined.empty() && joined[latest].track == turn.track &&
        turn.time.start - joined[latest].time.end <= max_pause) {
      joined[latest].time.end = turn.time.end;
      continue;
    }
    joined.push_back(turn);
    if (turn.time.end > joined[latest].time.end) latest = joined.size() - 1;
  }
  return joined;
}

}  // namespace timbre
