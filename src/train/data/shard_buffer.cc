#include "train/data/shard_buffer.h"

#include <algorithm>
#include <numeric>

#include "base/error.h"
#include "table/shard_checksums.h"

namespace timbre {

void ShardBuffer::StartPass(std::vector<int32_t>& items, Random random, const std::function<bool(int64_t)>& wanted) {
  std::vector<int> turn_of_shard(data_.shards.size());
  std::iota(turn_of_shard.begin(), turn_of_shard.end(), 0);
  random.Shuffle(turn_of_shard);
  std::ranges::sort(items, {}, [&](int32_t item) {
    return std::pair(turn_of_shard[data_.utterances[item].shard], data_.utterances[item].offset);
  });
  reading_order_.clear();
  std::ranges::unique_copy(items, std::back_inserter(reading_order_));
  next_ = 0;
  held_.clear();

  // Simulates a shuffle buffer, which at each place holds the next `capacity_` items.
  last_place_.assign(data_.utterances.size(), -1);
  for (int32_t place = 0; place < std::ssize(items); ++place) {
    std::swap(items[place], items[place + random.Below(std::min(capacity_, std::ssize(items) - place))]);
    if (!wanted || wanted(place)) last_place_[items[place]] = place;
  }
}

std::shared_ptr<const std::string> ShardBuffer::Take(int32_t item, int64_t place) {
  if (!IsBuffered(item)) return nullptr;
  for (; !held_.contains(item); ++next_) {
    const int32_t next = reading_order_.at(next_);
    if (last_place_[next] >= place && IsBuffered(next)) held_.emplace(next, Read(data_.utterances[next]));
  }
  return last_place_[item] == place ? held_.extract(item).mapped() : held_.at(item);
}

bool ShardBuffer::IsBuffered(int32_t item) const {
  constexpr int64_t kMostBytes = 2'000'000;  // A minute of audio.
  return data_.utterances[item].size <= kMostBytes;
}

std::shared_ptr<const std::string> ShardBuffer::Read(const Utterance& utterance) {
  const std::string& path = data_.shards[utterance.shard];
  auto item = WithContext(path, [&] {
    if (!shard_ || shard_->Path() != path) shard_.emplace(Input::OpenFile(path));
    if (shard_->Tell() != utterance.offset) shard_->Seek(utterance.offset);
    auto bytes = std::make_shared<std::string>(utterance.size, '\0');
    shard_->Read(bytes->data(), bytes->size());
    return bytes;
  });
  CheckShardItem(path, utterance.offset, *item);
  return item;
}

}  // namespace timbre
