#pragma once

#include <cstdint>
#include <functional>
#include <utility>

#include "base/ordered_pool.h"
#include "train/chunks.h"

namespace timbre {

// Makes batches `first` to `end` - 1 on threads, a few ahead of their use.
class Loader {
 public:
  using Planner = std::function<std::vector<ChunkPlan>(int64_t)>;

  Loader(const ChunkMaker& maker, Planner planner, int64_t first, int64_t end, int num_threads)
      : maker_(maker), planner_(std::move(planner)), next_(first), end_(end), pool_(std::max(num_threads, 1)) {}

  Batch Next() {
    while (next_ < end_ && pool_.Pending() < pool_.Capacity()) {
      pool_.Submit([this, plans = planner_(next_++)] {
        return [this, batch = maker_.MakeBatch(plans)]() mutable { delivered_ = std::move(batch); };
      });
    }
    pool_.DeliverOne();
    return std::move(delivered_);
  }

 private:
  const ChunkMaker& maker_;
  Planner planner_;
  int64_t next_;
  int64_t end_;
  Batch delivered_;
  OrderedPool pool_;
};

}  // namespace timbre
