#pragma once

#include <string>
#include <vector>

#include "backend/scoring/chain.h"

namespace timbre {

// An utterance's embedding, with the duration and the bandwidth that scoring also needs.
struct Voiceprint {
  Vector embedding;
  double seconds = 0;       // The duration of the speech; 0 if unknown.
  double bandwidth_hz = 0;  // 0 if unknown.
};

// Many voiceprints, whose embeddings are the rows of one matrix.
struct Voiceprints {
  std::vector<std::string> keys;
  std::vector<double> seconds;
  std::vector<double> bandwidths_hz;
  Vector values;

  void Add(const std::string& key, const Voiceprint& print);
  int64_t Size() const { return std::ssize(keys); }
  Matrix Rows() const { return {Size(), keys.empty() ? 0 : std::ssize(values) / Size(), values}; }
  // With `speakers`, each speaker's rows are averaged into one point.
  PreparedEmbeddings PrepareFor(const ScoringChain& chain, const Groups* speakers = nullptr, int num_threads = 1) const;
};

}  // namespace timbre
