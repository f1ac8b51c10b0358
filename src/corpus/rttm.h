// Who spoke when, and the files that say so.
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

// `name` as one field for any reader of RTTM: with _ for each kind of white space, and never the start of a comment.
std::string RttmField(std::string_view name);

// Unless a gallery names the speakers, their numbers tell the output of diarization from a reference.
inline FileKind RttmFile(bool has_names) {
  return {has_names ? "an RTTM file from Timbre" : "an RTTM file from Timbre with numbered speakers",
          std::string(R"(SPEAKER \S+ 1 \d+\.\d{3} \d+\.\d{3} <NA> <NA> )") + (has_names ? "" : R"(speaker\d+ )")};
}
inline FileKind SegmentsFile() { return {"a list of stretches of speech", R"(\S+-\d{9,}-\d{9,} )"}; }

// The SPEAKER lines. Comments and RTTM's other types are passed over.
ByRecording<Turn> ReadRttm(const std::string& rxfilename);
void WriteRttm(Output& output, const std::string& recording, const std::vector<Turn>& turns);

// Lines of "recording channel start end".
ByRecording<TimeSpan> ReadUem(const std::string& rxfilename);

// A line of a segments file for each span, under a key of the recording and its times.
void WriteSegments(Output& output, const std::string& recording, const std::vector<TimeSpan>& spans);

}  // namespace timbre
