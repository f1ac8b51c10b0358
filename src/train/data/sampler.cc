#include "train/data/sampler.h"

#include <map>
#include <numeric>

#include "base/random.h"

namespace timbre {

Sampler::Sampler(const DataDir& data, ChunkOptions options, BatchShare share)
    : data_(data), options_(std::move(options)), owned_(share.Owned(options_.batch_size)) {
  std::vector<double>& speeds = options_.speed_factors;
  if (speeds.empty()) speeds = data.holds_features ? std::vector{1.0} : std::vector{0.9, 1.0, 1.1};
  if (data.holds_features && speeds != std::vector{1.0}) {
    throw Error("{} gives stored features, whose speed cannot be changed. Train on audio, or leave out --speed-factors",
                Quote(data.path));
  }

  // Data that were speed-perturbed beforehand may already have "sp0.9-" names, which then share the class.
  std::map<std::string, int64_t> numbers;
  for (const double speed : speeds) {
    std::vector<int64_t>& row = label_by_speed_and_speaker_.emplace_back();
    for (const std::string& speaker : data.speakers) {
      const auto [entry, is_new] =
          numbers.emplace(speed == 1 ? speaker : Format("sp{}-{}", speed, speaker), labels_.size());
      if (is_new) labels_.push_back(entry->first);
      row.push_back(entry->second);
    }
  }
}

int64_t Sampler::StepsPerEpoch() const {
  return (std::ssize(data_.utterances) * options_.chunks_per_utterance + options_.batch_size - 1) / options_.batch_size;
}

std::vector<std::vector<int32_t>> Sampler::ItemsBySpeaker() const {
  std::vector<std::vector<int32_t>> by_speaker(data_.speakers.size());
  for (int32_t item = 0; item < std::ssize(data_.utterances); ++item)
    by_speaker[data_.utterances[item].speaker].push_back(item);
  return by_speaker;
}

// A speaker's only utterance is in both halves.
void Sampler::KeepToHalf(int parity) {
  substitutes_.resize(data_.utterances.size());
  for (const std::vector<int32_t>& own : ItemsBySpeaker()) {
    for (size_t i = 0; i < own.size(); ++i) {
      const size_t wanted = i / 2 * 2 + parity;
      substitutes_[own[i]] = own[wanted < own.size() ? wanted : std::min<size_t>(1, own.size() - 1)];
    }
  }
}

// Speakers are drawn round robin, and each uses all its utterances before it repeats one.
std::vector<int32_t> Sampler::BalancedItems(Random random) const {
  std::vector<std::vector<int32_t>> by_speaker = ItemsBySpeaker();
  random.Shuffle(by_speaker);
  for (std::vector<int32_t>& own : by_speaker) random.Shuffle(own);
  std::vector<int32_t> items(data_.utterances.size());
  for (size_t i = 0; i < items.size(); ++i) {
    const std::vector<int32_t>& own = by_speaker[i % by_speaker.size()];
    items[i] = own[i / by_speaker.size() % own.size()];
  }
  return items;
}

// The order that a shuffle buffer gives on shards that are read in a random order. Reads then stay within a few files.
void Sampler::ShuffleNearShardOrder(Random random) {
  std::vector<int> turn_of_shard(data_.shards.size());
  std::iota(turn_of_shard.begin(), turn_of_shard.end(), 0);
  random.Shuffle(turn_of_shard);
  std::ranges::sort(order_, {}, [&](int32_t item) {
    return std::pair(turn_of_shard[data_.utterances[item].shard], data_.utterances[item].offset);
  });
  for (int64_t place = 0; place < std::ssize(order_); ++place)
    std::swap(order_[place],
              order_[place + random.Below(std::min<int64_t>(options_.shuffle_buffer, std::ssize(order_) - place))]);
}

void Sampler::StartPass(int64_t epoch, int64_t pass) {
  if (options_.sampler == SamplerType::kBalanced) {
    order_ = BalancedItems(Random(options_.seed, "balance", epoch, pass));
  } else {
    order_.resize(data_.utterances.size());
    std::iota(order_.begin(), order_.end(), 0);
  }
  if (!substitutes_.empty())
    std::ranges::transform(order_, order_.begin(), [&](int32_t item) { return substitutes_[item]; });
  Random random(options_.seed, "order", epoch, pass);
  if (data_.shards.empty()) {
    random.Shuffle(order_);
  } else {
    ShuffleNearShardOrder(random);
  }
}

// Only a few chunk lengths are drawn, since the libraries plan and cache a kernel for each.
int64_t Sampler::Frames(int64_t step) const {
  constexpr int64_t kFramesApart = 10;
  const int64_t choices = (options_.chunk_frames - options_.ShortestChunk()) / kFramesApart + 1;
  return options_.chunk_frames - kFramesApart * Random(options_.seed, "frames", step).Below(choices);
}

BatchPlan Sampler::Plan(int64_t step) {
  const int64_t size = std::ssize(data_.utterances);
  const bool in_order = std::exchange(next_step_, -1) == step;
  BatchPlan plan{.frames = Frames(step)};
  for (int i = 0; i < options_.batch_size; ++i) {
    const auto [pass, place] = std::div(step % StepsPerEpoch() * options_.batch_size + i, size);
    if (place == 0 || (i == 0 && !in_order)) StartPass(step / StepsPerEpoch(), pass);
    const Utterance& utterance = data_.utterances[order_[place]];
    Random random(options_.seed, "chunk", step, i);
    const int64_t speed = random.Below(std::ssize(options_.speed_factors));
    const int64_t label = label_by_speed_and_speaker_[speed][utterance.speaker];
    if (!owned_[i]) {
      plan.other_labels.push_back(label);
      continue;
    }
    plan.chunks.push_back({&utterance, label, options_.speed_factors[speed], random.Uniform(), random.Next()});
  }
  next_step_ = step + 1;
  return plan;
}

}  // namespace timbre
