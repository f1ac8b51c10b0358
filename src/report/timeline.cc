#include "report/timeline.h"

#include <algorithm>

#include "corpus/trials.h"
#include "report/page.h"

namespace timbre {

namespace {

constexpr double kTimelineWidth = 920;
constexpr int kLaneHeight = 24;

std::vector<std::string> RowOf(const std::string& name, const DiarizationErrors& errors) {
  std::vector<std::string> row = {name};
  for (const double percent : {errors.DerPercent(), errors.Percent(errors.missed), errors.Percent(errors.false_alarm),
                               errors.Percent(errors.confused), errors.JerPercent()})
    row.push_back(Format("{:.2f}%", percent));
  row.insert(row.end(),
             {std::to_string(errors.num_speakers), std::to_string(errors.num_found), Format("{:.1f}", errors.speech)});
  return row;
}

// Draws a lane for each reference speaker and the hypothesis speaker mapped to it, then one for each unmapped speaker.
std::string DrawTimeline(const ScoredRecording& recording) {
  double seconds = 1e-3;
  for (const auto* turns : {&recording.reference, &recording.hypothesis}) {
    for (const Turn& turn : *turns) seconds = std::max(seconds, turn.time.end);
  }
  KeyIndex lanes;
  std::string bars;
  const auto draw = [&](const Turn& turn, const std::string& lane_name, bool is_found) {
    const int lane = lanes.Add(lane_name);
    bars += Format(
        "<rect x='{:.2f}' y='{}' width='{:.2f}' height='9' fill='{}'><title>{} {:.2f} to {:.2f} s</title></rect>\n",
        kTimelineWidth * turn.time.start / seconds, lane * kLaneHeight + (is_found ? 12 : 2),
        std::max(kTimelineWidth * turn.time.Seconds() / seconds, 0.3), Colour(is_found ? 1 : 0), Escape(turn.speaker),
        turn.time.start, turn.time.end);
  };
  for (const Turn& turn : recording.reference) draw(turn, turn.speaker, false);
  for (const Turn& turn : recording.hypothesis) {
    const auto partner = recording.mapping.find(turn.speaker);
    draw(turn, partner != recording.mapping.end() ? partner->second : turn.speaker + " (extra)", true);
  }
  const int64_t height = lanes.Size() * kLaneHeight;
  std::string frame;
  for (const double tick : RoundTicks(0, seconds)) {
    frame += Format(
        "<path d='M{0:.1f} 0V{1}' stroke='#e6e6e6'/><text x='{0:.1f}' y='{2}' text-anchor='middle'>{3:g} s</text>",
        kTimelineWidth * tick / seconds, height, height + 15, tick);
  }
  for (int64_t lane = 0; lane < lanes.Size(); ++lane) {
    frame += Format("<path d='M0 {}H{}' stroke='#e6e6e6'/><text x='-6' y='{}' text-anchor='end'>{}</text>",
                    (lane + 1) * kLaneHeight, kTimelineWidth, lane * kLaneHeight + 16, Escape(lanes.Keys()[lane]));
  }
  return Format("<svg role=img aria-label=timeline viewBox='-150 0 1100 {}'>{}\n{}</svg>\n", height + 22, frame, bars);
}

}  // namespace

std::string MakeTimelineReport(const std::string& title, const DerOptions& options, const ScoredRecordings& scored) {
  constexpr size_t kMostDrawn = 100;
  std::vector<std::vector<std::string>> rows = {RowOf("all", scored.total)};
  std::vector<std::pair<double, std::string>> worst_first;
  for (const auto& [name, recording] : scored.recordings) {
    rows.push_back(RowOf(name, recording.errors));
    worst_first.emplace_back(-recording.errors.DerPercent(), name);
  }
  std::ranges::sort(worst_first);
  worst_first.resize(std::min(worst_first.size(), kMostDrawn));
  std::string body = Section(
      "Results",
      Paragraph(Format("DER has a collar of {} s on each side of a boundary, and {} overlapping speech. Below are the "
                       "timelines of {} recordings, the worst first.",
                       options.collar_seconds, options.ignore_overlaps ? "leaves out" : "scores", worst_first.size())) +
          Table(
              {"Recording", "DER", "Missed", "False alarm", "Confusion", "JER", "Speakers", "Found", "Seconds scored"},
              rows));
  for (const auto& [error, name] : worst_first)
    body += Section(Format("{}: DER {:.2f}%", name, -error),
                    Legend({"reference", "found"}) + DrawTimeline(scored.recordings.at(name)));
  return Page(title, body);
}

}  // namespace timbre
