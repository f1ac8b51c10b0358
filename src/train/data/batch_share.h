#pragma once

#include <cstdint>
#include <vector>

namespace timbre {

// A rank's share of every batch. The batch is split into parts for gradient accumulation, and each part is split among
// the ranks, so a part holds the same chunks however many ranks there are.
struct BatchShare {
  int parts = 1;
  int rank = 0;
  int ranks = 1;

  // The number of this rank's chunks in `part`.
  int64_t Count(int64_t batch_size, int64_t part) const {
    return Start(batch_size, part, rank + 1) - Start(batch_size, part, rank);
  }

  // For each index in the batch, whether that chunk is this rank's.
  std::vector<bool> Owned(int64_t batch_size) const {
    std::vector<bool> owned(batch_size);
    for (int64_t part = 0; part < parts; ++part)
      std::fill_n(owned.begin() + Start(batch_size, part, rank), Count(batch_size, part), true);
    return owned;
  }

 private:
  int64_t Start(int64_t batch_size, int64_t part, int64_t of_rank) const {
    const int64_t first = batch_size * part / parts;
    return first + (batch_size * (part + 1) / parts - first) * of_rank / ranks;
  }
};

}  // namespace timbre
