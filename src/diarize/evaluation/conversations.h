#pragma once

#include <cstdint>
#include <string>

#include "audio/decoder.h"

namespace timbre {

struct ConversationOptions {
  int count = 20;
  double seconds = 120;
  int min_speakers = 2;
  int max_speakers = 6;
  double min_turn_seconds = 1;
  double max_turn_seconds = 8;
  double gapless_fraction = 0.5;
  double overlap_fraction = 0;
  int rate = 16000;
  int64_t seed = 0;
  ChannelOptions channels;

  void Register(Options& options);
};

// Simulates conversations for testing diarization, by joining utterances of a data directory. Writes the audio to
// `out_dir` with wav.scp, ref.rttm, and speech.segments, which lists the speech without its speakers.
void MakeConversations(const std::string& data_dir, const ConversationOptions& options, const std::string& out_dir);

}  // namespace timbre
