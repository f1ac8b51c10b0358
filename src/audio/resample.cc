#include "audio/resample.h"

#include <soxr.h>

#include <cmath>
#include <mutex>

#include "base/error.h"
#include "base/log.h"

namespace timbre {

namespace {

Vector Convert(const Vector& samples, double from_rate, double to_rate) {
  Vector result(std::llround(std::ssize(samples) * to_rate / from_rate));
  if (result.empty()) return result;
  const soxr_quality_spec_t quality = soxr_quality_spec(SOXR_HQ, 0);
  const soxr_runtime_spec_t one_thread = soxr_runtime_spec(1);
  size_t made = 0;
  const soxr_error_t failure = soxr_oneshot(from_rate, to_rate, 1, samples.data(), samples.size(), nullptr,
                                            result.data(), result.size(), &made, nullptr, &quality, &one_thread);
  if (failure != nullptr) throw Error("cannot resample from {} to {} Hz: {}", from_rate, to_rate, failure);
  result.resize(made);
  return result;
}

}  // namespace

Vector ConvertRate(const Vector& samples, double from_rate, double to_rate) {
  if (from_rate == to_rate) return samples;
  // soxr sets up shared state on its first use, without a lock.
  static std::once_flag first_use;
  std::call_once(first_use, [] { Convert(Vector(16), 2, 1); });
  return Convert(samples, from_rate, to_rate);
}

Wave Resample(Wave wave, double rate, double speed) {
  if (wave.rate != rate && FirstMention("resampling")) {
    Log("resampling audio from {} Hz to {} Hz, and any other rate likewise", wave.rate, rate);
  }
  if (wave.rate * speed == rate) return {std::move(wave.samples), rate};
  return {ConvertRate(wave.samples, wave.rate * speed, rate), rate};
}

}  // namespace timbre
