#pragma once

#include "audio/view.h"

namespace timbre {

// Spectral checks on detected speech: its bandwidth, and whether it is really a voice.
struct SpeechSpectrum {
  // The highest frequency with significant speech power, in steps of 500 Hz and at most 8000. Stationary noise does not
  // count, so a telephone call measures about 3500 at any sample rate, even with added hiss.
  double bandwidth_hz = 0;
  // True for telephone speech to which clipping or a crude resampler has added frequencies above its bandwidth.
  bool has_spurious_high_band = false;
  // A voice has much of its power below 1 kHz, where it rises and falls with each syllable, and has many changing
  // harmonics. Birds, wind and beeps have a pitch and so pass the speech detector, but they fail this test.
  bool is_voice = false;

  static SpeechSpectrum Of(const AudioView& speech);
};

}  // namespace timbre
