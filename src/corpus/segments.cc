#include "corpus/segments.h"

#include "base/error.h"
#include "base/text.h"

namespace timbre {

Segment Segment::Parse(std::string_view fields) {
  const std::vector<std::string_view> words = Split(fields);
  if (words.size() != 3 && words.size() != 4)
    throw Error("a segment is \"utterance recording start end\", and perhaps a channel");
  Excerpt excerpt{ParseNumber<double>(words[1]), ParseNumber<double>(words[2])};
  if (excerpt.start_seconds < 0) throw Error("the segment starts before 0, at {} s", excerpt.start_seconds);
  if (excerpt.end_seconds != -1 && excerpt.end_seconds <= excerpt.start_seconds) {
    throw Error("the segment ends at {} s, which is not after its start at {} s", excerpt.end_seconds,
                excerpt.start_seconds);
  }
  if (words.size() == 4) excerpt.channel = ParseNumber<uint16_t>(words[3]);
  return {std::string(words[0]), excerpt};
}

const ScriptLine& FindRecording(const Script& recordings, const Segment& segment) {
  const ScriptLine* line = recordings.Find(segment.recording);
  if (line == nullptr)
    throw Error("the recording {} is not in {}. Add it, or remove the segment", Quote(segment.recording),
                recordings.Name());
  return *line;
}

}  // namespace timbre
