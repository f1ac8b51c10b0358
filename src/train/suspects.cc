#include "train/suspects.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/text.h"

namespace timbre {

void Suspects::Add(const Batch& batch) {
  const int64_t size = batch.frames * batch.features.Cols();
  std::set<std::string> counted;
  for (int64_t i = 0; i < std::ssize(batch.chunks); ++i) {
    const std::string& key = batch.chunks[i].utterance->key;
    auto& [steps, peak] = evidence_[key];
    if (counted.insert(key).second) ++steps;
    for (const float value : std::span(batch.features.Values()).subspan(i * size, size))
      peak = std::isnan(value) ? INFINITY : std::max(peak, std::abs(value));
  }
}

std::string Suspects::Describe(size_t most) const {
  std::vector<std::string> keys;
  for (const auto& [key, evidence] : evidence_) keys.push_back(key);
  std::ranges::stable_sort(keys, std::greater(), [&](const std::string& key) { return evidence_.at(key); });
  keys.resize(std::min(most, keys.size()));
  return Join(keys) + (keys.size() < evidence_.size() ? Format(" and {} more", evidence_.size() - keys.size()) : "");
}

}  // namespace timbre
