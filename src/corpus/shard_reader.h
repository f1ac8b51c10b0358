#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "audio/view.h"
#include "corpus/data_dir.h"

namespace timbre {

// Reads parts of the utterances in shards of audio, and checks what it reads against the checksums. Thread-safe.
class ShardReader {
 public:
  // Has the system start to read so many samples of the utterance, at a `position` from 0 to 1, so that the reads of a
  // whole batch are under way at once.
  void Prefetch(const DataDir& data, const Utterance& utterance, double position, int64_t samples) const;

  // Returns nullopt unless the utterance is a WAV as nnet-get-egs writes it. The view must not outlive `data`.
  std::optional<AudioView> Open(const DataDir& data, const Utterance& utterance) const;

 private:
  class Shard;
  std::shared_ptr<const Shard> ShardOf(const DataDir& data, const Utterance& utterance) const;

  mutable std::mutex mutex_;
  mutable std::map<int, std::shared_ptr<const Shard>> open_;
};

}  // namespace timbre
