// What can happen to speech on its way to a recording.
#pragma once

#include <span>

#include "audio/wave.h"
#include "base/random.h"

namespace timbre {

// The mean square.
double Power(std::span<const float> samples);

// Scales to the given mean square. Silence stays silence.
void SetPower(std::span<float> samples, double power);

// Adds `noise`, of the same length, `snr_db` below the power of `samples`.
void MixAtSnr(Vector& samples, Vector noise, double snr_db);

// Parts whose lengths are multiples of this get the noise that their whole would.
inline constexpr size_t kNoiseSamplesPerDraw = 5;
void AddGaussianNoise(std::span<float> samples, float deviation, Random& random);

// Noise of a random colour, from white to brown.
Vector ColouredNoise(int64_t count, Random& random);

// The place of the greatest magnitude.
int64_t HighestPeak(const Vector& response);

// Convolves with an impulse response by FFT. The result keeps the length, the power, and the timing of the
// response's highest peak.
void Reverberate(Vector& samples, const Vector& response);

// The response of a room of random size and absorption, after Polack's model: the direct sound, then noise that
// decays as Sabine's formula says, with high frequencies decaying faster.
Vector SimulateRoom(double rate, Random& random);

// Leaves 300 to 3400 Hz, with nothing above 4000 Hz.
Wave TelephoneBand(Wave wave);

}  // namespace timbre
