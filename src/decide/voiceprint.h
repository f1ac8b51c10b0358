#pragma once

#include <string>
#include <vector>

#include "backend/scoring/chain.h"

namespace timbre {

// What is kept of an utterance.
struct Voiceprint {
  Vector embedding;
  double seconds = 0;       // Of speech; 0 if that is unknown.
  double bandwidth_hz = 0;  // 0 if it is unknown.
};

// A row each.
struct Voiceprints {
  std::vector<std::string> keys;
  std::vector<double> seconds;
  std::vector<double> bandwidths_hz;
  Vector values;

  void Add(const std::string& key, const Voiceprint& print);
  int64_t Size() const { return std::ssize(keys); }
  Matrix Rows() const { return {Size(), keys.empty() ? 0 : std::ssize(values) / Size(), values}; }
  // With `speakers`, a point for each of them.
  PreparedEmbeddings PrepareFor(const ScoringChain& chain, const Groups* speakers = nullptr, int num_threads = 1) const;
};

}  // namespace timbre
