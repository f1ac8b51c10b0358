#include "audio/recording_cache.h"

#include <filesystem>

#include "base/random.h"

namespace timbre {

namespace {

uint64_t KeyOf(const AudioSource& source) {
  const uint64_t file = source.bytes ? reinterpret_cast<uintptr_t>(source.bytes.get()) : FileVersion(source.path);
  return Random(file, source.offset, source.size).Next();
}

}  // namespace

RecordingCache& RecordingCache::OfProcess() {
  static RecordingCache cache;
  return cache;
}

std::shared_ptr<Recording> RecordingCache::Find(const AudioSource& source) {
  constexpr size_t kMostEntries = 50'000;
  const uint64_t key = KeyOf(source);
  const std::scoped_lock lock(mutex_);
  const auto [place, is_new] = by_key_.try_emplace(key);
  if (is_new) {
    place->second = entries_.insert(entries_.begin(), {key, std::make_shared<Recording>(), source.bytes});
    if (entries_.size() > kMostEntries) EvictOldest();
  } else {
    entries_.splice(entries_.begin(), entries_, place->second);
  }
  return entries_.front().recording;
}

void RecordingCache::SetSize(const AudioSource& source, int64_t bytes) {
  // Threads that work on neighbouring segments may be in two recordings at once.
  constexpr size_t kFewestEntries = 2;
  const uint64_t key = KeyOf(source);
  const std::scoped_lock lock(mutex_);
  if (!by_key_.contains(key)) return;
  bytes_ += bytes - std::exchange(by_key_[key]->bytes, bytes);
  if (evicted_.erase(key) > 0) capacity_bytes_ += bytes;
  if (disk_limit_bytes_ == 0) {
    std::error_code unknown;
    const auto room = std::filesystem::space(std::filesystem::temp_directory_path(unknown), unknown);
    disk_limit_bytes_ = unknown ? 1 : static_cast<int64_t>(room.available / 2);
  }
  while (bytes_ > std::min(capacity_bytes_, disk_limit_bytes_) && entries_.size() > kFewestEntries) EvictOldest();
}

void RecordingCache::EvictOldest() {
  const Entry& oldest = entries_.back();
  if (oldest.bytes > 0) evicted_.insert(oldest.key);
  bytes_ -= oldest.bytes;
  by_key_.erase(oldest.key);
  entries_.pop_back();
}

}  // namespace timbre
