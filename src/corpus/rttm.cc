#include "corpus/rttm.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/line_reader.h"
#include "base/text.h"
#include "corpus/names.h"

namespace timbre {

namespace {

constexpr double kLatestSeconds = 1e8;

// Calls `use` with the fields of each line that is no comment.
template <class Use>
void ForEachLine(const std::string& rxfilename, Use use) {
  for (LineReader lines(rxfilename); lines.Next();) {
    if (lines.Line().starts_with(';') || lines.Line().starts_with('#')) continue;
    std::vector<std::string_view> fields = Split(lines.Line());
    fields.erase(std::ranges::find_if(fields, [](std::string_view field) { return field.starts_with(";;"); }),
                 fields.end());
    WithContext(lines.Where(), [&] { use(fields); });
  }
}

bool IsConfidence(std::string_view field) {
  double value = -1;
  std::from_chars(field.begin(), field.end(), value);
  return (value >= 0 && value <= 1) || Lowercase(field).find("<na>") == 0 || Lowercase(field) == "na";
}

TimeSpan CheckedSpan(double start, double end) {
  if (start < 0) throw Error("it starts before 0, at {} s", start);
  if (end < start) throw Error("it ends at {} s, before its start at {} s", end, start);
  if (end > kLatestSeconds)
    throw Error("it ends at {} s, past the limit of {}. Give times in seconds", end, kLatestSeconds);
  return {start, end};
}

}  // namespace

std::string RttmField(std::string_view name) {
  return (name.empty() || name.starts_with(";;") ? "_" : "") + WithoutSpaces(name);
}

ByRecording<Turn> ReadRttm(const std::string& rxfilename) {
  static const std::set<std::string> other_types = {"spkr-info", "segment",    "noscore", "no_rt_metadata", "lexeme",
                                                    "non-lex",   "non-speech", "filler",  "edit",           "ip",
                                                    "su",        "cb",         "a/p"};
  ByRecording<Turn> turns;
  ForEachLine(rxfilename, [&](const std::vector<std::string_view>& fields) {
    const std::string type = Lowercase(fields[0]);
    if (other_types.contains(type)) return;
    // A space in a name would push its second word into the field of the confidence.
    const bool name_is_one_word = fields.size() < 9 || IsConfidence(fields[8]);
    if (type != "speaker" || fields.size() < 8 || fields.size() > 10 || !name_is_one_word) {
      throw Error(
          "a line of RTTM is \"SPEAKER recording 1 start duration <NA> <NA> name <NA> <NA>\", with spaces or tabs "
          "between, none in a name, and no header");
    }
    const auto start = ParseNumber<double>(fields[3]);
    const TimeSpan time = CheckedSpan(start, start + ParseNumber<double>(fields[4]));
    std::vector<Turn>& own = turns[RttmField(fields[1])];
    if (time.Seconds() > 0) own.push_back({time, std::string(fields[7])});
  });
  return turns;
}

void WriteRttm(Output& output, const std::string& recording, const std::vector<Turn>& turns) {
  for (const Turn& turn : turns) {
    // Both ends are rounded before subtracting, so that adjacent turns stay adjacent.
    const double start = std::round(1000 * turn.time.start) / 1000;
    const double seconds = std::round(1000 * turn.time.end) / 1000 - start;
    if (seconds > 0)
      output.Write(Format("SPEAKER {} 1 {:.3f} {:.3f} <NA> <NA> {} <NA> <NA>\n", RttmField(recording), start, seconds,
                          RttmField(turn.speaker)));
  }
}

ByRecording<TimeSpan> ReadUem(const std::string& rxfilename) {
  ByRecording<TimeSpan> spans;
  ForEachLine(rxfilename, [&](const std::vector<std::string_view>& fields) {
    if (fields.size() != 4)
      throw Error("a line of UEM is \"recording channel start end\", with spaces or tabs between");
    spans[RttmField(fields[0])].push_back(CheckedSpan(ParseNumber<double>(fields[2]), ParseNumber<double>(fields[3])));
  });
  return spans;
}

void WriteSegments(Output& output, const std::string& recording, const std::vector<TimeSpan>& spans) {
  for (const auto& [start, end] : spans) {
    output.Write(Format("{0}-{1:09}-{2:09} {0} {3:.3f} {4:.3f}\n", recording, std::llround(1000 * start),
                        std::llround(1000 * end), start, end));
  }
}

}  // namespace timbre
