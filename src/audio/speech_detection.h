// Voice activity detection by pitch, and by energy relative to the recording's own levels. Music is detected as speech.
#pragma once

#include <vector>

#include "audio/time_span.h"
#include "audio/view.h"
#include "base/options.h"

namespace timbre {

struct SpeechOptions {
  double level = 0.3;
  double pitch_correlation = 0.6;
  double min_pause_seconds = 0.5;
  double min_speech_seconds = 0.15;
  double pad_seconds = 0.1;

  void Register(Options& options);
};

struct SpeechActivity {
  std::vector<TimeSpan> speech;
  std::vector<double> levels;  // The energy of each frame, in dB relative to one step of 16-bit audio.
  double frame_seconds = 0;    // About 10 ms.

  // Reads the audio in blocks, so that memory grows only with the number of frames.
  static SpeechActivity Of(const AudioView& audio, const SpeechOptions& options = {});
};

inline std::vector<TimeSpan> DetectSpeech(const AudioView& audio, const SpeechOptions& options) {
  return SpeechActivity::Of(audio, options).speech;
}

// Concatenates the `speech` spans of `audio`. The result may be empty.
AudioView ConcatenateSpeech(const AudioView& audio, const std::vector<TimeSpan>& speech);
// Concatenates the speech that the default options detect.
inline AudioView ConcatenateSpeech(const AudioView& audio) { return ConcatenateSpeech(audio, DetectSpeech(audio, {})); }

}  // namespace timbre
