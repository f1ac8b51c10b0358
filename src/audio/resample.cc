#include "audio/resample.h"

#include <soxr.h>

#include <cmath>
#include <map>
#include <mutex>
#include <numeric>

#include "audio/fft_filter.h"
#include "base/error.h"
#include "base/log.h"

namespace timbre {

namespace {

Vector Convert(const Vector& samples, double from_rate, double to_rate) {
  const double length = std::ssize(samples) * to_rate / from_rate;
  RequireLengthWithinLimit(length);
  Vector result(std::llround(length));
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

// soxr sets up shared state on its first use, without a lock.
void SetUpSoxr() {
  static std::once_flag first_use;
  std::call_once(first_use, [] { Convert(Vector(16), 2, 1); });
}

// soxr's own filter for a speed such as 0.9 or 1.05, in a form that runs several times as fast; or null.
const PolyphaseFilter* SpeedFilter(double speed) {
  constexpr int kOutputs = 20;
  constexpr double kSoxrReach = 112;  // In samples at the lower rate. Its response beyond is below 1e-7.
  const int64_t inputs = std::llround(speed * kOutputs);
  if (inputs != speed * kOutputs || inputs > 2L * kOutputs) return nullptr;
  const int64_t common = std::gcd(inputs, kOutputs);
  const auto reach = static_cast<int64_t>(std::ceil(kSoxrReach * common / std::min<int64_t>(inputs, kOutputs)));
  if (reach > PolyphaseFilter::kLongestReach) return nullptr;
  static std::mutex mutex;
  static std::map<int64_t, PolyphaseFilter> filters;
  const std::scoped_lock lock(mutex);
  const auto original = [&](const Vector& samples) { return ConvertRate(samples, inputs, kOutputs); };
  return &filters.try_emplace(inputs, inputs / common, kOutputs / common, reach, original).first->second;
}

void LogResamplingOnce(double from_rate, double to_rate) {
  if (from_rate != to_rate && FirstMention("resampling"))
    Log("resampling audio from {} Hz to {} Hz, and any other rate likewise", from_rate, to_rate);
}

}  // namespace

Vector ConvertRate(const Vector& samples, double from_rate, double to_rate) {
  if (from_rate == to_rate) return samples;
  SetUpSoxr();
  return Convert(samples, from_rate, to_rate);
}

Wave Resample(Wave wave, double rate, double speed) {
  LogResamplingOnce(wave.rate, rate);
  if (wave.rate * speed == rate) return {std::move(wave.samples), rate};
  const PolyphaseFilter* filter = speed != 1 && wave.rate == rate ? SpeedFilter(speed) : nullptr;
  if (filter == nullptr) return {ConvertRate(wave.samples, wave.rate * speed, rate), rate};
  const double length = std::ssize(wave.samples) * rate / (wave.rate * speed);
  RequireLengthWithinLimit(length);
  return {filter->Apply(wave.samples, std::llround(length)), rate};
}

Resampler::Resampler(double from_rate, double to_rate) : from_rate_(from_rate), to_rate_(to_rate) {
  if (from_rate == to_rate) return;
  LogResamplingOnce(from_rate, to_rate);
  SetUpSoxr();
  const soxr_quality_spec_t quality = soxr_quality_spec(SOXR_HQ, 0);
  const soxr_runtime_spec_t one_thread = soxr_runtime_spec(1);
  soxr_error_t failure = nullptr;
  state_.reset(soxr_create(from_rate, to_rate, 1, &failure, nullptr, &quality, &one_thread), soxr_delete);
  if (failure != nullptr) throw Error("cannot resample from {} to {} Hz: {}", from_rate, to_rate, failure);
}

Vector Resampler::Convert(const Vector& samples) {
  return state_ && !samples.empty() ? Process(samples.data(), samples.size()) : samples;
}

Vector Resampler::Finish() { return state_ ? Process(nullptr, 0) : Vector(); }

Vector Resampler::Process(const float* samples, size_t count) {
  num_input_ += static_cast<int64_t>(count);
  Vector result(std::llround(num_input_ * to_rate_ / from_rate_) - num_output_);
  size_t made = 0;
  float unused = 0;
  if (const soxr_error_t failure = soxr_process(state_.get(), samples, count, nullptr,
                                                result.empty() ? &unused : result.data(), result.size(), &made))
    throw Error("cannot resample from {} to {} Hz: {}", from_rate_, to_rate_, failure);
  result.resize(made);
  num_output_ += std::ssize(result);
  return result;
}

}  // namespace timbre
