#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/input.h"
#include "base/random.h"
#include "corpus/data_dir.h"

namespace timbre {

// Reads shards from start to end through a shuffle buffer. The order in which utterances leave the buffer is worked
// out from the index before anything is read, so a run can go on from any place.
class ShardBuffer {
 public:
  ShardBuffer(const DataDir& data, int64_t capacity) : data_(data), capacity_(capacity) {}

  // Starts a pass over `items`, which are numbers of utterances and may repeat, and puts them in their new order.
  // Only those whose new place is `wanted` will be read; by default, all.
  void StartPass(std::vector<int32_t>& items, Random random, const std::function<bool(int64_t)>& wanted = {});

  // The bytes of the item at `place` in that order; null if it is so long that a chunk is best read where it lies.
  // Places must rise.
  std::shared_ptr<const std::string> Take(int32_t item, int64_t place);

  int64_t NumHeld() const { return std::ssize(held_); }

 private:
  bool IsBuffered(int32_t item) const;
  std::shared_ptr<const std::string> Read(const Utterance& utterance);

  const DataDir& data_;
  int64_t capacity_;
  std::vector<int32_t> reading_order_;
  size_t next_ = 0;
  std::vector<int32_t> last_place_;  // By utterance; -1 if it is not wanted.
  std::unordered_map<int32_t, std::shared_ptr<const std::string>> held_;
  std::optional<Input> shard_;
};

}  // namespace timbre
