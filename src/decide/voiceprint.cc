#include "decide/voiceprint.h"

#include <algorithm>

namespace timbre {

void Voiceprints::Add(const std::string& key, const Voiceprint& print) {
  keys.push_back(key);
  seconds.push_back(print.seconds);
  bandwidths_hz.push_back(print.bandwidth_hz);
  values.insert(values.end(), print.embedding.begin(), print.embedding.end());
}

PreparedEmbeddings Voiceprints::PrepareFor(const ScoringChain& chain, const Groups* speakers, int num_threads) const {
  ScoringChain::RowMetadata metadata{.speakers = speakers, .seconds = seconds, .bandwidths_hz = bandwidths_hz};
  // An unknown duration counts as long, since long recordings need the highest score to be accepted.
  constexpr double kLongSeconds = 3600;
  std::ranges::replace(metadata.seconds, 0.0, kLongSeconds);
  return chain.Prepare(Rows(), keys, metadata, num_threads);
}

}  // namespace timbre
