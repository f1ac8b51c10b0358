#pragma once

#include <cstdint>
#include <functional>
#include <memory>

namespace timbre {

// Runs work on several threads and delivers the results in order, holding only a few at a time.
class OrderedPool {
 public:
  // Runs on the thread that owns the pool, in the order of submission.
  using Delivery = std::function<void()>;
  // Runs on any thread. What it throws is thrown in place of its delivery.
  using Work = std::function<Delivery()>;

  // With no threads, Submit does the work and delivers it at once.
  explicit OrderedPool(int num_threads);
  // Waits for running work and drops the rest.
  ~OrderedPool();

  // May deliver earlier work first, to stay within Capacity().
  void Submit(Work work);
  void DeliverOne();
  void DeliverAll();

  int64_t Pending() const;
  int64_t Capacity() const { return capacity_; }

 private:
  struct State;
  std::unique_ptr<State> state_;
  int64_t capacity_;
};

// The pool threads for a job of `num_threads` whose owner does little itself: one thread needs no pool.
inline int PoolThreads(int num_threads) { return num_threads > 1 ? num_threads : 0; }

}  // namespace timbre
