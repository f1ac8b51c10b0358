// Which channels of a recording are heard. docs/audio.md has the rule.
#pragma once

#include <string>

#include "audio/audio_reader.h"
#include "audio/view.h"
#include "base/options.h"

namespace timbre {

// What a tool does where the channels hold different people.
enum class SeveralSpeakers {
  kTakeFirst,  // With a warning, as Kaldi does.
  kRefuse,     // A decision is about one person.
  kMix,        // Diarization is about them all.
};

struct ChannelOptions {
  int channel = -1;
  bool mix = false;
  SeveralSpeakers several_speakers = SeveralSpeakers::kTakeFirst;  // The tool's own choice, and no option.

  void Register(Options& options);
};

// A stretch of all the channels of a recording.
struct Channels {
  AudioReader* reader = nullptr;
  int64_t begin = 0;
  int64_t num_samples = 0;

  // Their sum, with a weight for each.
  AudioView Sum(Vector weights) const;
  Vector Only(int channel) const;

  // Weights for their mean, with the sign turned of any channel that would cancel the others.
  Vector MeanWeights() const;
  // Weights that go by where the speech is. `name` is for a warning.
  Vector ChooseWeights(SeveralSpeakers several_speakers, const std::string& name) const;
};

}  // namespace timbre
