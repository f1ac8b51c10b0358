#pragma once

#include <string>

#include "audio/source.h"
#include "table/script.h"

namespace timbre {

// A line of a segments file: "utterance recording start end [channel]", in seconds.
struct Segment {
  std::string recording;
  Excerpt excerpt;

  // `fields` is the line without its utterance key.
  static Segment Parse(std::string_view fields);
};

// The wav.scp line of the segment's recording; throws if there is none.
const ScriptLine& FindRecording(const Script& recordings, const Segment& segment);

}  // namespace timbre
