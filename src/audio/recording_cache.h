#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <unordered_set>

#include "audio/recording.h"

namespace timbre {

// The recordings that were used last. It starts with room for 1 GiB of decoded audio. A job that comes back to a
// recording which was dropped gets room for that one too, up to half of what is free under $TMPDIR. Thread-safe.
class RecordingCache {
 public:
  static RecordingCache& OfProcess();

  // Adds it if it is new, or its file has changed.
  std::shared_ptr<Recording> Find(const AudioSource& source);
  // For one that has been decoded.
  void SetSize(const AudioSource& source, int64_t bytes);

 private:
  struct Entry {
    uint64_t key = 0;
    std::shared_ptr<Recording> recording;
    std::weak_ptr<const std::string> piped;  // Keeps other audio from getting the address that `key` stands for.
    int64_t bytes = 0;
  };

  void DropOldest();

  std::mutex mutex_;
  std::list<Entry> entries_;  // Newest first.
  std::unordered_map<uint64_t, std::list<Entry>::iterator> by_key_;
  std::unordered_set<uint64_t> dropped_;
  int64_t bytes_ = 0;
  int64_t wanted_bytes_ = int64_t{1} << 30;
  int64_t allowed_bytes_ = 0;  // Unknown until something is decoded.
};

}  // namespace timbre
