#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <unordered_set>

#include "audio/recording.h"

namespace timbre {

// A thread-safe LRU cache of recordings. Its capacity starts at 1 GiB of decoded audio. Whenever an evicted recording
// is decoded again, the capacity grows by that recording's size, up to half of the free space under $TMPDIR.
class RecordingCache {
 public:
  static RecordingCache& OfProcess();

  // Returns the source's recording, adding an entry if the source is new or its file has changed.
  std::shared_ptr<Recording> Find(const AudioSource& source);
  // Records the size of a recording's decoded audio, and evicts old entries if the cache is full.
  void SetSize(const AudioSource& source, int64_t bytes);

 private:
  struct Entry {
    uint64_t key = 0;
    std::shared_ptr<Recording> recording;
    std::weak_ptr<const std::string> piped;  // Prevents reuse of the address that `key` was made from.
    int64_t bytes = 0;
  };

  void EvictOldest();

  std::mutex mutex_;
  std::list<Entry> entries_;  // Newest first.
  std::unordered_map<uint64_t, std::list<Entry>::iterator> by_key_;
  std::unordered_set<uint64_t> evicted_;
  int64_t bytes_ = 0;
  int64_t capacity_bytes_ = int64_t{1} << 30;
  int64_t disk_limit_bytes_ = 0;  // The limit set by free disk space; 0 until something is decoded.
};

}  // namespace timbre
