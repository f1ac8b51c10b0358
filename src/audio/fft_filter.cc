#include "audio/fft_filter.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <map>
#include <numbers>
#include <span>

#include "base/vectorize.h"

namespace timbre {

namespace {

constexpr int64_t kSequences = 8;
using Eight [[gnu::vector_size(4 * kSequences)]] = float;
using Root = std::complex<float>;

// One value of each sequence.
struct alignas(sizeof(Eight)) Point {
  Eight re;
  Eight im;

  friend Point operator+(const Point& a, const Point& b) { return {a.re + b.re, a.im + b.im}; }
  friend Point operator-(const Point& a, const Point& b) { return {a.re - b.re, a.im - b.im}; }
  friend Point operator*(const Point& a, Root b) {
    return {a.re * b.real() - a.im * b.imag(), a.re * b.imag() + a.im * b.real()};
  }
  Point TimesI() const { return {-im, re}; }
};

// An FFT of a power of two. The bins are left in an order of its own, which is all that filtering needs.
class Fft {
 public:
  static const Fft& OfSize(int64_t size) {
    thread_local std::map<int64_t, Fft> plans;
    return plans.try_emplace(size, size).first->second;
  }

  explicit Fft(int64_t size) : size_(size) {
    for (int64_t k = 0; k < size; ++k) roots_.emplace_back(std::polar(1.0, -2 * std::numbers::pi * k / size));
    std::vector<Point> impulse(size);
    impulse[1].re[0] = 1;
    Forward(impulse.data());
    for (const Point& bin : impulse) delays_.emplace_back(bin.re[0], bin.im[0]);
  }

  // What a delay by one point multiplies the bin by.
  Root Delay(int64_t bin) const { return delays_[bin]; }

  void Forward(Point* data) const { Transform<false>(data, size_); }
  // Leaves the values `size` times too large.
  void Inverse(Point* data) const { Transform<true>(data, size_); }

 private:
  // A block that fits the nearest cache is done pass by pass, and a larger one quarter by quarter.
  template <bool kInverse>
  void Transform(Point* data, int64_t count) const {
    constexpr int64_t kPointsInCache = 256;
    if (count <= kPointsInCache) {
      const int passes = std::countr_zero<uint64_t>(count) / 2 + std::countr_zero<uint64_t>(count) % 2;
      for (int i = 0; i < passes; ++i) Pass<kInverse>(data, count, count >> 2 * (kInverse ? passes - 1 - i : i));
      return;
    }
    if (!kInverse) Pass<kInverse>(data, count, count);
    for (int64_t first = 0; first < count; first += count / 4) Transform<kInverse>(data + first, count / 4);
    if (kInverse) Pass<kInverse>(data, count, count);
  }

  // A pass of radix 4 over blocks of `span` points, or of radix 2 if there are only two.
  template <bool kInverse>
  void Pass(Point* data, int64_t count, int64_t span) const {
    Vectorized([=, roots = roots_.data(), step = size_ / span, gap = span / 4] {
      for (Point* x = data; span == 2 && x < data + count; x += 2) {
        const Point difference = x[0] - x[1];
        x[0] = x[0] + x[1];
        x[1] = difference;
      }
      for (int64_t j = 0; j < gap; ++j) {
        const auto root = [&](int64_t k) { return kInverse ? std::conj(roots[k * j * step]) : roots[k * j * step]; };
        const std::array turns = {root(1), root(2), root(3)};
        for (Point* x = data + j; x < data + count; x += span) {
          const auto in = [&](int64_t k) { return kInverse && j > 0 ? x[k * gap] * turns[k - 1] : x[k * gap]; };
          const auto out = [&](int64_t k, const Point& y) { x[k * gap] = !kInverse && j > 0 ? y * turns[k - 1] : y; };
          const Point a = x[0];
          const Point b = in(1);
          const Point c = in(2);
          const Point d = in(3);
          const Point odd = (b - d).TimesI();
          x[0] = (a + c) + (b + d);
          out(2, (a + c) - (b + d));
          out(kInverse ? 1 : 3, (a - c) + odd);
          out(kInverse ? 3 : 1, (a - c) - odd);
        }
      }
    });
  }

  int64_t size_;
  std::vector<Root> roots_;
  std::vector<Root> delays_;
};

// Sequence l takes samples l, l + 8 and so on, and zeros after them.
void Deal(std::span<const float> samples, Eight Point::* part, std::span<Point> points) {
  const int64_t whole = std::ssize(samples) / kSequences;
  for (int64_t i = 0; i < whole; ++i) std::memcpy(&(points[i].*part), &samples[i * kSequences], sizeof(Eight));
  for (Point& point : points.subspan(whole)) point.*part = Eight{};
  for (int64_t i = whole * kSequences; i < std::ssize(samples); ++i) (points[whole].*part)[i % kSequences] = samples[i];
}

// Output sequence l is the sum over j of input sequence j filtered by the response's sequence l - j. Where that is
// negative, it is sequence l - j + 8, delayed by one point.
void MultiplyDealt(const Fft& fft, std::span<const Point> filter, std::span<Point> signal) {
  constexpr int64_t kBins = 16;
  std::array<std::array<std::array<float, 2 * kSequences>, 2>, kBins> extended;
  for (int64_t first = 0; first < std::ssize(signal); first += kBins) {
    for (int64_t i = 0; i < kBins; ++i) {
      const Point& own = filter[first + i];
      const Point delayed = own * fft.Delay(first + i);
      for (int part = 0; part < 2; ++part) {
        std::memcpy(extended[i][part].data(), part == 0 ? &delayed.re : &delayed.im, sizeof(Eight));
        std::memcpy(&extended[i][part][kSequences], part == 0 ? &own.re : &own.im, sizeof(Eight));
      }
    }
    for (int64_t i = 0; i < kBins; ++i) {
      const auto* const bin = reinterpret_cast<const float*>(&signal[first + i]);
      Point sum{};
      for (int64_t j = 0; j < kSequences; ++j) {
        Point shifted;
        std::memcpy(&shifted.re, &extended[i][0][kSequences - j], sizeof(Eight));
        std::memcpy(&shifted.im, &extended[i][1][kSequences - j], sizeof(Eight));
        sum = sum + shifted * Root(bin[j], bin[kSequences + j]);
      }
      signal[first + i] = sum;
    }
  }
}

constexpr int64_t kPolyphaseSize = 256;

}  // namespace

// Overlap-add. The response is real, so one block of audio goes in the real parts and the next in the imaginary ones.
Vector Convolve(const Vector& samples, const Vector& response) {
  const int64_t tail = std::ssize(response) - 1;
  const int64_t wanted = tail + std::min((std::ssize(samples) + 1) / 2, 4 * tail + 1024);
  const auto size = static_cast<int64_t>(std::bit_ceil<uint64_t>(std::max<int64_t>(wanted, 16 * kSequences)));
  const Fft& fft = Fft::OfSize(size / kSequences);
  const auto memory = std::make_unique_for_overwrite<Point[]>(2 * size / kSequences);
  const std::span filter(memory.get(), size / kSequences);
  const std::span signal(memory.get() + filter.size(), filter.size());
  Deal(response, &Point::re, filter);
  Deal({}, &Point::im, filter);
  fft.Forward(filter.data());
  Vector result(samples.size() + tail + kSequences);
  const auto block = [&](int64_t first) {
    first = std::min(first, std::ssize(samples));
    return std::span(samples).subspan(first, std::min(size - tail, std::ssize(samples) - first));
  };
  const auto add = [&, scale = 1.0F / signal.size()](int64_t first, Eight Point::* part) {
    for (int64_t i = 0; !block(first).empty() && i < std::ssize(block(first)) + tail; i += kSequences) {
      Eight sum;
      std::memcpy(&sum, &result[first + i], sizeof sum);
      sum += signal[i / kSequences].*part * scale;
      std::memcpy(&result[first + i], &sum, sizeof sum);
    }
  };
  for (int64_t first = 0; first < std::ssize(samples); first += 2 * (size - tail)) {
    Deal(block(first), &Point::re, signal);
    Deal(block(first + size - tail), &Point::im, signal);
    fft.Forward(signal.data());
    Vectorized([&] { MultiplyDealt(fft, filter, signal); });
    fft.Inverse(signal.data());
    Vectorized([&] {
      add(first, &Point::re);
      add(first + size - tail, &Point::im);
    });
  }
  result.resize(samples.size() + tail);
  return result;
}

PolyphaseFilter::PolyphaseFilter(int64_t inputs, int64_t outputs, int64_t reach,
                                 const std::function<Vector(const Vector&)>& original)
    : inputs_(inputs), outputs_(outputs), reach_(reach), spectra_(kPolyphaseSize * inputs * outputs) {
  for (int64_t input = 0; input < inputs; ++input) {
    Vector impulse((2 * reach + 1) * inputs);
    impulse[reach * inputs + input] = 1;
    const Vector response = original(impulse);
    for (int64_t output = 0; output < outputs; ++output) {
      std::vector<Point> taps(kPolyphaseSize);
      for (int64_t i = 0; i <= 2 * reach; ++i) taps[i].re[0] = response.at(i * outputs + output) / kPolyphaseSize;
      Fft::OfSize(kPolyphaseSize).Forward(taps.data());
      for (int64_t bin = 0; bin < kPolyphaseSize; ++bin)
        spectra_[(bin * outputs + output) * inputs + input] = {taps[bin].re[0], taps[bin].im[0]};
    }
  }
}

// Overlap-save on 16 stretches of the audio at a time, in the real and imaginary parts of the eight sequences.
Vector PolyphaseFilter::Apply(const Vector& samples, int64_t length) const {
  constexpr int64_t kStretches = 2 * kSequences;
  constexpr int64_t kPitch = kPolyphaseSize + 1;  // So that the phases do not compete for the same cache sets.
  const Fft& fft = Fft::OfSize(kPolyphaseSize);
  const int64_t valid = kPolyphaseSize - 2 * reach_;
  const auto phases = std::make_unique_for_overwrite<Point[]>(std::max(inputs_, outputs_) * kPitch);
  auto* const values = reinterpret_cast<float*>(phases.get());
  std::vector<Point> own(inputs_);
  Vector result(length);
  for (int64_t period = 0; period * outputs_ < length; period += kStretches * valid) {
    for (int64_t point = 0; point < kPolyphaseSize; ++point) {
      for (int64_t stretch = 0; stretch < kStretches; ++stretch) {
        const int64_t first = (period + stretch * valid - reach_ + point) * inputs_;
        float* const to = values + point * kStretches + stretch;
        const bool is_inside = first >= 0 && first + inputs_ <= std::ssize(samples);
        for (int64_t i = 0; is_inside && i < inputs_; ++i) to[i * kPitch * kStretches] = samples[first + i];
        for (int64_t i = 0; !is_inside && i < inputs_; ++i)
          to[i * kPitch * kStretches] = first >= 0 && first + i < std::ssize(samples) ? samples[first + i] : 0;
      }
    }
    for (int64_t input = 0; input < inputs_; ++input) fft.Forward(&phases[input * kPitch]);
    Vectorized([bins = phases.get(), in = own.data(), gain = spectra_.data(), inputs = inputs_, outputs = outputs_] {
      for (int64_t bin = 0; bin < kPolyphaseSize; ++bin) {
        for (int64_t input = 0; input < inputs; ++input) in[input] = bins[input * kPitch + bin];
        for (int64_t output = 0; output < outputs; ++output) {
          Point sum{};
          for (int64_t i = 0; i < inputs; ++i) sum = sum + in[i] * gain[(bin * outputs + output) * inputs + i];
          bins[output * kPitch + bin] = sum;
        }
      }
    });
    for (int64_t output = 0; output < outputs_; ++output) fft.Inverse(&phases[output * kPitch]);
    for (int64_t point = 0; point < valid; ++point) {
      for (int64_t stretch = 0; stretch < kStretches; ++stretch) {
        const int64_t first = (period + stretch * valid + point) * outputs_;
        const float* const from = values + (2 * reach_ + point) * kStretches + stretch;
        for (int64_t i = 0; i < std::min(outputs_, length - first); ++i)
          result[first + i] = from[i * kPitch * kStretches];
      }
    }
  }
  return result;
}

}  // namespace timbre
