// Chooses or mixes the channels of a recording to get mono audio. docs/audio.md has the rule.
#pragma once

#include <string>

#include "audio/audio_reader.h"
#include "audio/view.h"
#include "base/options.h"

namespace timbre {

// What a tool does if the channels hold different speakers.
enum class ChannelPolicy {
  kTakeFirst,  // Takes the first channel with speech and warns, much as Kaldi does.
  kRefuse,     // Throws, since a verification decision is about one speaker.
  kMix,        // Mixes the channels, since diarization needs every speaker.
};

struct ChannelOptions {
  int channel = -1;
  bool mix = false;
  ChannelPolicy several_speakers = ChannelPolicy::kTakeFirst;  // Set by the tool, not by the user.

  void Register(Options& options);
};

// A range of samples across all channels of a recording.
struct ChannelMixer {
  AudioReader* reader = nullptr;
  int64_t begin = 0;
  int64_t num_samples = 0;

  // The weighted sum of the channels.
  AudioView Mix(Vector weights) const;
  Vector OneHotWeights(int channel) const;

  // Weights for the mean of the channels. A channel that would cancel the others has its polarity inverted.
  Vector MeanWeights() const;
  // Chooses weights according to which channels have speech. `name` appears in a warning.
  Vector ChooseWeights(ChannelPolicy several_speakers, const std::string& name) const;
};

}  // namespace timbre
