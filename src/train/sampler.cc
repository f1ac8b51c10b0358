#include "train/sampler.h"

#include <map>
#include <numeric>

#include "base/random.h"

namespace timbre {

Sampler::Sampler(const DataDir& data, ChunkOptions options) : data_(data), options_(std::move(options)) {
  std::vector<double>& speeds = options_.speed_factors;
  if (speeds.empty()) speeds = data.holds_features ? std::vector{1.0} : std::vector{0.9, 1.0, 1.1};
  if (data.holds_features && speeds != std::vector{1.0}) {
    throw Error("{} gives stored features, whose speed cannot be changed. Train on audio, or leave out --speed-factors",
                Quote(data.path));
  }
  if (data.speakers.size() < 2) throw Error("{} has one speaker, and training needs at least two", Quote(data.path));

  // Data that were perturbed beforehand may already have such names, which then mean the same class.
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

const Utterance& Sampler::UtteranceAt(int64_t epoch, int64_t place) {
  const int64_t size = std::ssize(data_.utterances);
  if (const std::pair round(epoch, place / size); round != ordered_round_) {
    order_.resize(size);
    std::iota(order_.begin(), order_.end(), 0);
    Random(options_.seed, "order", epoch, round.second).Shuffle(order_);
    ordered_round_ = round;
  }
  return data_.utterances[order_[place % size]];
}

std::vector<ChunkPlan> Sampler::Plan(int64_t step) {
  std::vector<ChunkPlan> plans;
  for (int i = 0; i < options_.batch_size; ++i) {
    const Utterance& utterance = UtteranceAt(step / StepsPerEpoch(), step % StepsPerEpoch() * options_.batch_size + i);
    Random random(options_.seed, "chunk", step, i);
    const int64_t speed = random.Below(std::ssize(options_.speed_factors));
    plans.push_back({&utterance, label_by_speed_and_speaker_[speed][utterance.speaker], options_.speed_factors[speed],
                     random.Uniform(), random.Next()});
  }
  return plans;
}

}  // namespace timbre
