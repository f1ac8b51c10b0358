#include "train/run/suspects.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>

#include "base/text.h"

namespace timbre {

void SuspectUtterances::Add(const Batch& batch, const Ranks& ranks) {
  constexpr float kHighest = std::numeric_limits<float>::max();
  const int64_t size = batch.frames * batch.features.Cols();
  std::string own;
  for (int64_t i = 0; i < std::ssize(batch.chunks); ++i) {
    float peak = 0;
    for (const float value : batch.raw.empty() ? std::span(batch.features.Values()).subspan(i * size, size)
                                               : std::span(batch.raw[i].samples))
      peak = std::isfinite(value) ? std::max(peak, std::abs(value)) : kHighest;
    own += Format("{} {} ", batch.chunks[i].utterance->key, static_cast<double>(peak));
  }
  const std::string all = Join(ranks.Gather(own), "");
  const std::vector<std::string_view> words = Split(all, " ");
  std::set<std::string_view> counted;
  for (size_t i = 0; i < words.size(); i += 2) {
    auto& [steps, peak] = evidence_[std::string(words[i])];
    if (counted.insert(words[i]).second) ++steps;
    peak = std::max(peak, ParseNumber<double>(words[i + 1]));
  }
}

std::string SuspectUtterances::Describe(size_t most) const {
  std::vector<std::string> keys;
  for (const auto& [key, evidence] : evidence_) keys.push_back(key);
  std::ranges::stable_sort(keys, std::greater(), [&](const std::string& key) { return evidence_.at(key); });
  keys.resize(std::min(most, keys.size()));
  return Join(keys) + (keys.size() < evidence_.size() ? Format(" and {} more", evidence_.size() - keys.size()) : "");
}

}  // namespace timbre
