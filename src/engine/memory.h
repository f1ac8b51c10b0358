#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <mutex>

namespace timbre::engine {

inline constexpr int64_t kCacheLine = 64;

constexpr int64_t DivideUp(int64_t value, int64_t unit) { return (value + unit - 1) / unit; }
constexpr int64_t RoundUp(int64_t value, int64_t unit) { return DivideUp(value, unit) * unit; }

// The bytes in an odd number of cache lines. Rows a large power of two apart would compete for the same cache sets.
constexpr int64_t OddCacheLines(int64_t bytes) { return (DivideUp(bytes, kCacheLine) | 1) * kCacheLine; }

// A memory buffer that only grows. It asks for huge pages, which are faster to allocate and to access.
class Memory {
 public:
  Memory() = default;
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;
  ~Memory();

  // If the buffer has to grow, its content is replaced by zeros.
  std::byte* AtLeast(int64_t bytes);
  float* Floats(int64_t count) { return reinterpret_cast<float*>(AtLeast(count * 4)); }

 private:
  std::byte* data_ = nullptr;
  int64_t size_ = 0;
};

// A thread-safe bump allocator of zeroed blocks, which are all freed with the allocator.
class BumpAllocator {
 public:
  std::byte* Take(int64_t bytes);

 private:
  std::mutex mutex_;
  std::deque<Memory> chunks_;
  std::byte* next_ = nullptr;
  int64_t left_ = 0;
};

}  // namespace timbre::engine
