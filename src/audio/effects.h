// Signal processing for data augmentation: additive noise, reverberation and the telephone band.
#pragma once

#include <span>

#include "audio/wave.h"
#include "base/random.h"

namespace timbre {

// The mean square of the samples.
double Power(std::span<const float> samples);

// The greatest magnitude, which is NaN if any sample is.
float Peak(std::span<const float> samples);

void Scale(std::span<float> samples, float gain);

// Scales the samples to the given mean square. Silence stays silence.
void SetPower(std::span<float> samples, double power);

// Adds `noise`, of the same length, `snr_db` below the power of `samples`.
void MixAtSnr(Vector& samples, Vector noise, double snr_db);

// Adding noise piece by piece gives the same result as adding it at once if the pieces are multiples of this length.
inline constexpr size_t kNoiseSamplesPerDraw = 5;
void AddGaussianNoise(std::span<float> samples, float deviation, Random& random);

// Generates noise of a random colour, from white to brown.
Vector ColouredNoise(int64_t count, Random& random);

// The index of the sample with the greatest magnitude.
int64_t HighestPeak(const Vector& response);

// Convolves `samples` with an impulse response by FFT. The result keeps their length and power, and is shifted so that
// the response's highest peak adds no delay.
void Reverberate(Vector& samples, const Vector& response);

// Simulates the impulse response of a room of random size and absorption, after Polack's model: the direct sound, then
// noise that decays as Sabine's formula says, with high frequencies decaying faster.
Vector SimulateRoom(double rate, Random& random);

// Band-pass filters to 300-3400 Hz with Butterworth filters of an even `order`, and removes everything above 4000 Hz.
inline constexpr int kUsualLineOrder = 4;
Wave TelephoneBand(Wave wave, int order = kUsualLineOrder);

}  // namespace timbre
