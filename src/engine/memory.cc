#include "engine/memory.h"

#include <sys/mman.h>

#include <algorithm>
#include <new>
#include <utility>

namespace timbre::engine {

namespace {

constexpr int64_t kHugePage = int64_t{1} << 21;

}  // namespace

Memory::~Memory() {
  if (data_ != nullptr) munmap(data_, size_);
}

std::byte* Memory::AtLeast(int64_t bytes) {
  if (bytes <= size_) return data_;
  // Pages cost nothing until they are touched, so there is room to grow.
  const int64_t size = RoundUp(bytes + bytes / 2, kHugePage);
  void* data = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (data == MAP_FAILED) throw std::bad_alloc();
  madvise(data, size, MADV_HUGEPAGE);
  if (data_ != nullptr) munmap(data_, size_);
  size_ = size;
  return data_ = static_cast<std::byte*>(data);
}

std::byte* BumpAllocator::Take(int64_t bytes) {
  bytes = RoundUp(bytes, kCacheLine);
  const std::scoped_lock lock(mutex_);
  if (bytes > left_) {
    left_ = std::max(bytes, 8 * kHugePage);
    next_ = chunks_.emplace_back().AtLeast(left_);
  }
  left_ -= bytes;
  return std::exchange(next_, next_ + bytes);
}

}  // namespace timbre::engine
