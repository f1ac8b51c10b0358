#pragma once

#include <atomic>
#include <cstdint>
#include <functional>

#include "base/ordered_pool.h"
#include "train/data/batch.h"

namespace timbre {

// Prefetches batches `first` to `end` - 1 on worker threads, and returns them in order.
class Loader {
 public:
  using Planner = std::function<BatchPlan(int64_t)>;  // Called in order, one call at a time.
  using Maker = std::function<Batch(BatchPlan)>;

  Loader(Planner planner, Maker maker, int64_t first, int64_t end, int num_threads)
      : planner_(std::move(planner)),
        maker_(std::move(maker)),
        next_(first),
        end_(end),
        turn_(first),
        pool_(std::max(num_threads, 1)) {}

  Batch Next();

 private:
  BatchPlan PlanInTurn(int64_t number);

  Planner planner_;
  Maker maker_;
  int64_t next_;
  int64_t end_;
  std::atomic<int64_t> turn_;
  Batch delivered_;
  OrderedPool pool_;
};

}  // namespace timbre
