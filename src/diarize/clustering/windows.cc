#include "diarize/clustering/windows.h"

#include <algorithm>
#include <cmath>

#include "base/log.h"
#include "corpus/segments.h"
#include "diarize/clustering/local_turns.h"

namespace timbre {

void WindowOptions::Register(Options& options) {
  options.Add("window-seconds", &seconds, "Audio for one embedding", {0.1, 60});
  options.Add("window-shift-seconds", &shift_seconds,
              "From one window to the next; by default 0.75 with a segmentation network, and else 0.25");
  options.Add("min-window-seconds", &min_seconds, "Shorter speech gets no window, and goes with the nearest", {0, 60});
}

void WindowOptions::Validate() const {
  if (shift_seconds.value_or(1) < 0.01) throw UsageError("--window-shift-seconds must be at least 0.01");
  if (shift_seconds.value_or(0) > seconds || min_seconds > seconds)
    throw UsageError("--window-shift-seconds and --min-window-seconds may not be above --window-seconds");
}

std::vector<TimeSpan> MakeWindows(const std::vector<TimeSpan>& speech, const WindowOptions& options) {
  // Times are rounded to whole milliseconds, as in segments files.
  const auto millis = [](double seconds) { return std::llround(1000 * seconds); };
  const int64_t length = millis(options.seconds);
  std::vector<TimeSpan> windows;
  for (const TimeSpan& region : speech) {
    const int64_t start = millis(region.start);
    const int64_t end = millis(region.end);
    if (end - start < std::max<int64_t>(millis(options.min_seconds), 1)) continue;
    for (int64_t first = start; first + length < end;
         first += millis(options.shift_seconds.value_or(std::min(0.25, options.seconds))))
      windows.push_back({first / 1000.0, (first + length) / 1000.0});
    windows.push_back({std::max(start, end - length) / 1000.0, end / 1000.0});
  }
  return windows;
}

std::vector<TimeSpan> MakeSoloWindows(const std::vector<Turn>& local_turns, WindowOptions options) {
  if (!options.shift_seconds) options.shift_seconds = options.seconds / 2;
  return MakeWindows(TimesOf(SoloParts(local_turns)), options);
}

std::vector<Turn> MakeTurns(const std::vector<TimeSpan>& speech, const std::vector<TimeSpan>& windows,
                            const std::vector<int>& labels, const std::vector<std::string>& names) {
  std::vector<Turn> turns;
  size_t window = 0;
  const auto reach = [&] {
    return window + 1 < windows.size() ? (windows[window].end + windows[window + 1].start) / 2 : INFINITY;
  };
  for (const TimeSpan& region : MergeSpans(speech, 0)) {
    for (double now = region.start; now < region.end;) {
      while (reach() <= now) ++window;
      const std::string& name = names[windows.empty() ? 0 : labels[window]];
      if (now == region.start || turns.back().speaker != name) turns.push_back({{now, now}, name});
      now = turns.back().time.end = std::min(reach(), region.end);
    }
  }
  return turns;
}

ByRecording<KeyedSpan> ReadSegments(const std::string& rxfilename, bool open_ends) {
  constexpr double kLatestSeconds = 1e6;
  const Script list(rxfilename);
  ByRecording<KeyedSpan> segments;
  for (const ScriptLine& line : list.Lines()) {
    WithContext(list.Where(line), [&] {
      const auto [recording, excerpt] = Segment::Parse(line.value);
      if (excerpt.channel >= 0)
        throw Error("a recording is diarized on one channel. Remove the fifth field, and use --channel");
      if (excerpt.end_seconds < 0 && !open_ends)
        throw Error("this tool has no audio to tell where -1 is. Give the end in seconds");
      if (excerpt.end_seconds > kLatestSeconds)
        throw Error("it ends past the limit of {} s. Give times in seconds", kLatestSeconds);
      segments[recording].push_back({std::string(line.key), {excerpt.start_seconds, excerpt.end_seconds}});
    });
  }
  for (auto& [recording, spans] : segments) std::ranges::stable_sort(spans, {}, &KeyedSpan::time);
  return segments;
}

ByRecording<Turn> ReadLocalTurns(const std::string& rxfilename) {
  ByRecording<Turn> all = ReadRttm(rxfilename);
  for (auto& [recording, turns] : all) {
    for (auto& [time, track] : turns) time = {std::round(1000 * time.start) / 1000, std::round(1000 * time.end) / 1000};
    std::ranges::stable_sort(turns, {}, &Turn::time);
  }
  return all;
}

void WriteWindows(const std::string& speech_rxfilename, bool local_speakers, const WindowOptions& options,
                  const std::string& wxfilename) {
  options.Validate();
  ByRecording<TimeSpan> windows;
  if (local_speakers) {
    for (const auto& [recording, turns] : ReadLocalTurns(speech_rxfilename))
      windows[recording] = MakeSoloWindows(turns, options);
  } else {
    for (const auto& [recording, spans] : ReadSegments(speech_rxfilename))
      windows[recording] = MakeWindows(MergeSpans(TimesOf(spans)), options);
  }
  if (windows.empty()) Warn("{} is empty: there is no speech", Quote(speech_rxfilename));
  Output output(wxfilename, SegmentsFile());
  for (const auto& [recording, times] : windows) WriteSegments(output, recording, times);
  output.Commit();
}

}  // namespace timbre
