// Reads and writes the files of diarization: speaker turns (RTTM), regions to score (UEM) and segments.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "audio/time_span.h"
#include "base/output.h"

namespace timbre {

struct Turn {
  TimeSpan time;
  std::string speaker;
};

template <class T>
using ByRecording = std::map<std::string, std::vector<T>>;

// Makes `name` a valid RTTM field: white space becomes _, and the field is never empty or the start of a comment.
std::string RttmField(std::string_view name);

// Without a gallery's names, speakers are "speaker1" and so on, which tells diarization output from a reference.
inline FileKind RttmFile(bool has_names) {
  return {has_names ? "an RTTM file from Timbre" : "an RTTM file from Timbre with numbered speakers",
          std::string(R"(SPEAKER \S+ 1 \d+\.\d{3} \d+\.\d{3} <NA> <NA> )") + (has_names ? "" : R"(speaker\d+ )")};
}
inline FileKind SegmentsFile() { return {"a list of stretches of speech", R"(\S+-\d{9,}-\d{9,} )"}; }

// Reads the SPEAKER lines, and skips comments and RTTM's other line types.
ByRecording<Turn> ReadRttm(const std::string& rxfilename);
void WriteRttm(Output& output, const std::string& recording, const std::vector<Turn>& turns);

// Reads lines of "recording channel start end".
ByRecording<TimeSpan> ReadUem(const std::string& rxfilename);

// Writes a line of a segments file for each span. Its key is made of the recording and the times.
void WriteSegments(Output& output, const std::string& recording, const std::vector<TimeSpan>& spans);

}  // namespace timbre
