// Cuts speech into overlapping windows for diarization, and joins labelled windows into speaker turns.
#pragma once

#include <string>
#include <vector>

#include "base/options.h"
#include "corpus/rttm.h"

namespace timbre {

struct WindowOptions {
  double seconds = 1.5;
  std::optional<double> shift_seconds;
  double min_seconds = 0.3;

  void Register(Options& options);
  void Validate() const;
};

// The last window of a region ends with the region. The regions of `speech` must be in order, and must not overlap.
std::vector<TimeSpan> MakeWindows(const std::vector<TimeSpan>& speech, const WindowOptions& options);

// Windows where one local speaker talks alone. They need not find changes of speaker, so by default they lie further
// apart.
std::vector<TimeSpan> MakeSoloWindows(const std::vector<Turn>& local_turns, WindowOptions options);

// Assigns all of `speech` to the speaker of the nearest window, so a speaker change falls in the middle of two windows'
// overlap. With no windows, all speech goes to the first name.
std::vector<Turn> MakeTurns(const std::vector<TimeSpan>& speech, const std::vector<TimeSpan>& windows,
                            const std::vector<int>& labels, const std::vector<std::string>& names);

struct KeyedSpan {
  std::string key;
  TimeSpan time;
};
// Reads a segments file. An end time of -1 is an error, unless `open_ends` keeps it for the caller.
ByRecording<KeyedSpan> ReadSegments(const std::string& rxfilename, bool open_ends = false);
std::vector<TimeSpan> TimesOf(const auto& timed) {
  std::vector<TimeSpan> times;
  for (const auto& item : timed) times.push_back(item.time);
  return times;
}

// Reads the RTTM of detect-speech --local-speakers, whose times are whole milliseconds.
ByRecording<Turn> ReadLocalTurns(const std::string& rxfilename);

// The speech is a segments file, or with `local_speakers` such an RTTM.
void WriteWindows(const std::string& speech_rxfilename, bool local_speakers, const WindowOptions& options,
                  const std::string& wxfilename);

}  // namespace timbre
