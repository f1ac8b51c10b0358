// Speech by its energy, against the recording's own quiet and loud levels, and by its pitch. Music passes for speech.
#pragma once

#include <string>
#include <vector>

#include "audio/view.h"
#include "corpus/rttm.h"
#include "table/job.h"

namespace timbre {

struct SpeechOptions {
  double level = 0.3;
  double pitch_correlation = 0.6;
  double min_pause_seconds = 0.5;
  double min_speech_seconds = 0.15;
  double pad_seconds = 0.1;

  void Register(Options& options);
};

// Holds a number for each 10 ms, and not the audio.
std::vector<TimeSpan> DetectSpeech(const AudioView& audio, const SpeechOptions& options);

// What DetectSpeech finds with its default options, joined. It may be empty.
AudioView SpeechIn(const AudioView& audio);

// Writes a segments file.
void DetectSpeechInTable(const std::string& rspecifier, const SpeechOptions& options, const ChannelOptions& channels,
                         const JobOptions& job, const std::string& wxfilename);

}  // namespace timbre
