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

// Reads shards sequentially through a shuffle buffer. The order in which utterances leave the buffer is computed from
// the index before anything is read, so a run can resume at any step.
class ShardBuffer {
 public:
  ShardBuffer(const DataDir& data, int64_t capacity) : data_(data), capacity_(capacity) {}

  // Starts a pass over `items`, which are utterance indices and may repeat, and shuffles them in place. Only items
  // whose new place is `wanted` will be read; by default, all.
  void StartPass(std::vector<int32_t>& items, Random random, const std::function<bool(int64_t)>& wanted = {});

  // The bytes of the item at `place` in the shuffled order, or null if the item is too long to buffer and its chunk
  // should be read from the shard directly. `place` must increase from call to call.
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
