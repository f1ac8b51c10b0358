#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "dist/ranks.h"
#include "train/data/batch.h"

namespace timbre {

// The utterances of steps that were not finite. One bad chunk spoils its whole batch, so they are ranked: by how many
// of those steps they were in, and then by their largest feature.
class Suspects {
 public:
  // Takes in the shares of all ranks.
  void Add(const Batch& batch, const Ranks& ranks);
  void Clear() { evidence_.clear(); }
  // The first `most` of them.
  std::string Describe(size_t most) const;

 private:
  std::map<std::string, std::pair<int64_t, double>> evidence_;
};

}  // namespace timbre
