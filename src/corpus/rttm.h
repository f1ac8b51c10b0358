// Who spoke when, and the files that say so.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/output.h"

namespace timbre {

// In seconds.
struct TimeSpan {
  double start = 0;
  double end = 0;

  double Seconds() const { return end - start; }
  auto operator<=>(const TimeSpan&) const = default;
};

struct Turn {
  TimeSpan time;
  std::string speaker;
};

template <class T>
using ByRecording = std::map<std::string, std::vector<T>>;

// In order, with those that overlap made one. Those that only touch stay apart, unless `gap` is 0 or more.
std::vector<TimeSpan> Merged(std::vector<TimeSpan> spans, double gap = -1e-6);

// The SPEAKER lines. Comments and RTTM's other types are passed over.
ByRecording<Turn> ReadRttm(const std::string& rxfilename);
void WriteRttm(Output& output, const std::string& recording, const std::vector<Turn>& turns);

// Lines of "recording channel start end".
ByRecording<TimeSpan> ReadUem(const std::string& rxfilename);

// A line of a segments file for each span, under a key of the recording and its times.
void WriteSegments(Output& output, const std::string& recording, const std::vector<TimeSpan>& spans);

}  // namespace timbre
