#pragma once

#include <cstdint>
#include <functional>
#include <memory>

namespace timbre {

// A thread pool that delivers results in the order of submission, and keeps only a few tasks pending at a time.
class OrderedPool {
 public:
  // A Delivery runs on the thread that owns the pool, in the order of submission.
  using Delivery = std::function<void()>;
  // Work runs on any thread. An exception from it is rethrown when its delivery is due.
  using Work = std::function<Delivery()>;

  // With no threads, Submit does the work and delivers it at once.
  explicit OrderedPool(int num_threads);
  // Waits for running work and drops the rest.
  ~OrderedPool();

  // Submit may first deliver earlier work, to stay within Capacity().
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

// The pool size for a job of `num_threads` whose calling thread is mostly idle. A single thread needs no pool.
inline int PoolThreads(int num_threads) { return num_threads > 1 ? num_threads : 0; }

}  // namespace timbre
