#pragma once

#include "audio/wave.h"

namespace timbre {

// The same samples at another rate.
Vector ConvertRate(const Vector& samples, double from_rate, double to_rate);

// `wave` at `rate`, played `speed` times as fast, which shifts its pitch with its tempo.
// The first time that a wave's own rate differs from `rate`, the log says so.
Wave Resample(Wave wave, double rate, double speed = 1);

}  // namespace timbre
