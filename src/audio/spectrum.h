#pragma once

#include "audio/view.h"

namespace timbre {

// What the spectrum of detected speech says about it.
struct SpeechSpectrum {
  // The highest frequency, in steps of 500 Hz and at most 8000, at which it has more than a trace of its power.
  // Steady noise does not count, so a telephone call measures about 3500 at any sample rate, and under added hiss.
  double bandwidth_hz = 0;
  // A voice has much of its power below 1 kHz, where it rises and falls with each syllable. Birds and wind have a
  // pitch and so pass for speech with the detector, but they fail this test.
  bool is_voice = false;

  static SpeechSpectrum Of(const AudioView& speech);
};

}  // namespace timbre
