#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>
#include <string_view>
#include <utility>
#include <vector>

namespace timbre {

// The FNV-1a hash, which unlike std::hash is the same in every build.
inline uint64_t StableHash(std::string_view text, uint64_t hash = 0xcbf29ce484222325) {
  for (const unsigned char byte : text) hash = (hash ^ byte) * 0x100000001b3;
  return hash;
}

// A random generator seeded by numbers and strings, such as (seed, "chunk", step), so that a sequence repeats without
// saved state. It is SplitMix64 (Steele et al. 2014), with distributions that are the same in every standard library.
class Random {
 public:
  template <class... Parts>
  explicit Random(const Parts&... name) {
    ((state_ = Next() ^ Bits(name)), ...);
  }

  uint64_t Next() {
    uint64_t bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }

  // Draws from [0, bound).
  int64_t Below(int64_t bound) { return static_cast<int64_t>(Next() % bound); }

  // Draws from [low, high).
  double Uniform(double low = 0, double high = 1) { return low + (high - low) * 0x1p-53 * (Next() >> 11); }

  double Gaussian() {
    const double radius = std::sqrt(-2 * std::log(1 - Uniform()));
    return radius * std::cos(2 * std::numbers::pi * Uniform());
  }

  template <class T>
  void Shuffle(std::vector<T>& items) {
    for (int64_t i = std::ssize(items); i > 1; --i) std::swap(items[i - 1], items[Below(i)]);
  }

 private:
  static uint64_t Bits(uint64_t number) { return number; }
  static uint64_t Bits(std::string_view word) { return StableHash(word); }

  uint64_t state_ = 0;
};

}  // namespace timbre
