// From speech to windows, and from labelled windows to turns.
#pragma once

#include <string>
#include <vector>

#include "base/options.h"
#include "corpus/rttm.h"

namespace timbre {

struct WindowOptions {
  double seconds = 1.5;
  double shift_seconds = 0.25;
  double min_seconds = 0.3;

  void Register(Options& options);
  void Validate() const;
};

// The last of a region ends with it. `speech` is in order, and does not overlap.
std::vector<TimeSpan> MakeWindows(const std::vector<TimeSpan>& speech, const WindowOptions& options);

// Gives all of `speech` to the speaker of the nearest window: a change falls in the middle of two windows' overlap.
// With no windows, it is all the first name's.
std::vector<Turn> MakeTurns(const std::vector<TimeSpan>& speech, const std::vector<TimeSpan>& windows,
                            const std::vector<int>& labels, const std::vector<std::string>& names);

// A segments file by recording. An end of -1 is an error, unless `open_ends` keeps it for the caller.
struct KeyedSpan {
  std::string key;
  TimeSpan time;
};
ByRecording<KeyedSpan> ReadSegments(const std::string& rxfilename, bool open_ends = false);
std::vector<TimeSpan> TimesOf(const auto& timed) {
  std::vector<TimeSpan> times;
  for (const auto& item : timed) times.push_back(item.time);
  return times;
}

void WriteWindows(const std::string& segments_rxfilename, const WindowOptions& options, const std::string& wxfilename);

}  // namespace timbre
