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
  ScoringChain::Extras extras{.speakers = speakers, .seconds = seconds, .bandwidths_hz = bandwidths_hz};
  // An unknown length counts as long, since long recordings need the highest score.
  constexpr double kLongSeconds = 3600;
  std::ranges::replace(extras.seconds, 0.0, kLongSeconds);
  return chain.Prepare(Rows(), keys, extras, num_threads);
}

}  // namespace timbre
