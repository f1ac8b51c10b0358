#include "diarize/output/turn_output.h"

#include <cmath>

#include "diarize/output/readable_json.h"
#include "report/audio_links.h"
#include "report/page.h"

namespace timbre {

namespace {

// The script reads only numbers from the page, so no user's text becomes code.
constexpr std::string_view kPlayer = R"(<style>
.lane { position: relative; height: 1.5em; background: #f3f3f3; margin-bottom: .6em; }
.lane button { position: absolute; height: 100%; min-width: 2px; padding: 0; border: 0; cursor: pointer; }
</style><script>
document.addEventListener('click', ({target}) => {
  const audio = target.dataset.start && target.closest('.recording').querySelector('audio');
  if (!audio) return;
  document.querySelectorAll('audio').forEach(other => other.pause());
  audio.currentTime = Number(target.dataset.start);
  audio.ontimeupdate = () => {
    if (audio.currentTime < Number(target.dataset.end)) return;
    audio.ontimeupdate = null;
    audio.pause();
  };
  audio.play();
});
</script>
)";

double ToMilliseconds(double seconds) { return std::round(1000 * seconds) / 1000; }

// Each speaker's seconds of talk, in the order in which they first speak.
std::vector<std::pair<std::string, double>> TalkTimes(const std::vector<Turn>& turns) {
  std::vector<std::pair<std::string, double>> times;
  for (const auto& [time, speaker] : turns) {
    const auto own = std::ranges::find(times, speaker, &std::pair<std::string, double>::first);
    (own == times.end() ? times.emplace_back(speaker, 0) : *own).second += time.Seconds();
  }
  return times;
}

std::string RecordingSection(const std::string& recording, const std::vector<Turn>& turns,
                             const std::string& audio_url) {
  double length = 0;
  for (const Turn& turn : turns) length = std::max(length, turn.time.end);
  std::string html = audio_url.empty() ? Paragraph("The audio is no plain file, so it cannot be played here.")
                                       : Format("<p><audio controls preload=none src='{}'></audio></p>\n", audio_url);
  for (size_t number = 0; const auto& [name, seconds] : TalkTimes(turns)) {
    html += Format("<div>{}: {:.1f} s</div><div class=lane>", Escape(name), seconds);
    for (const auto& [time, speaker] : turns) {
      if (speaker != name) continue;
      html += Format(
          "<button data-start={0:.3f} data-end={1:.3f} title='{0:.1f} to {1:.1f} s' "
          "style='left:{2:.3f}%;width:{3:.3f}%;background:{4}'></button>",
          time.start, time.end, 100 * time.start / length, 100 * time.Seconds() / length, Colour(number));
    }
    html += "</div>\n";
    ++number;
  }
  return Section(recording,
                 Format("<div class=recording>{}</div>\n", turns.empty() ? Paragraph("Nobody speaks.") : html));
}

}  // namespace

void TurnOutputOptions::Register(Options& options) {
  options.AddChoice("format", &format, {"auto", "rttm", "json"},
                    "Of the turns; auto is JSON for a name that ends in .json");
  options.Add("exclusive", &exclusive, "One speaker at a time, as for a transcript");
  options.Add("report", &report, "HTML page with a timeline, on which a click plays a turn");
}

bool TurnOutputOptions::WritesJson(const std::string& wxfilename) const {
  return format == FileFormat::kAuto ? Lowercase(wxfilename).ends_with(".json") : format == FileFormat::kJson;
}

TurnOutput::TurnOutput(const TurnOutputOptions& options, const std::string& wxfilename, bool has_names)
    : options_(options),
      is_json_(options.WritesJson(wxfilename)),
      output_(wxfilename, is_json_ ? FileKind{"a JSON file of turns", R"(\{"turns": \[)"} : RttmFile(has_names)) {
  if (!options.report.empty()) page_.emplace(options.report, PageFile());
}

void TurnOutput::Write(const std::string& recording, std::vector<Turn> turns, const std::string& audio_path) {
  if (page_)
    page_body_ += RecordingSection(recording, turns, audio_path.empty() ? "" : UrlFrom(options_.report, audio_path));
  if (!is_json_) return WriteRttm(output_, recording, turns);
  recordings_.emplace_back(recording, std::move(turns));
}

void TurnOutput::Commit() {
  json::array all_turns;
  json::array speakers;
  for (const auto& [recording, turns] : recordings_) {
    for (const auto& [time, speaker] : turns)
      all_turns.emplace_back(json::object{{"recording", recording},
                                          {"start", ToMilliseconds(time.start)},
                                          {"end", ToMilliseconds(time.end)},
                                          {"speaker", speaker}});
    for (const auto& [speaker, seconds] : TalkTimes(turns))
      speakers.emplace_back(
          json::object{{"recording", recording}, {"speaker", speaker}, {"seconds", ToMilliseconds(seconds)}});
  }
  if (is_json_) output_.Write(ReadableJson(json::object{{"turns", all_turns}, {"speakers", speakers}}) + "\n");
  output_.Commit();
  if (!page_) return;
  page_->Write(Page("Who spoke when", page_body_ + std::string(kPlayer)));
  page_->Commit();
}

}  // namespace timbre
