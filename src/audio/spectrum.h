#pragma once

#include "audio/view.h"

namespace timbre {

// What the spectrum of detected speech says about it.
struct SpeechSpectrum {
  // The highest frequency, in steps of 500 Hz and at most 8000, at which it has more than a trace of its power.
  // Steady noise does not count, so a telephone call measures about 3500 at any sample rate, and under added hiss.
  double bandwidth_hz = 0;
  // It is telephone speech, to which clipping or a crude resampler has added frequencies above its bandwidth.
  bool has_false_highs = false;
  // A voice has much of its power below 1 kHz, where it rises and falls with each syllable, and it has many harmonics
  // that keep changing. Birds, wind and beeps have a pitch and so pass for speech with the detector, but they fail
  // this.
  bool is_voice = false;

  static SpeechSpectrum Of(const AudioView& speech);
};

}  // namespace timbre
