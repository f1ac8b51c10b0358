#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "dist/ranks.h"
#include "train/data/batch.h"

namespace timbre {

// Finds the utterances likeliest to have caused non-finite steps. One bad chunk spoils its whole batch, so they are
// ranked by how many such steps they were in, and then by their largest absolute input value.
class SuspectUtterances {
 public:
  // Records the batch of a non-finite step, gathered from all ranks.
  void Add(const Batch& batch, const Ranks& ranks);
  void Clear() { evidence_.clear(); }
  // Lists at most `most` utterances, likeliest first.
  std::string Describe(size_t most) const;

 private:
  std::map<std::string, std::pair<int64_t, double>> evidence_;
};

}  // namespace timbre
