#pragma once

#include <algorithm>
#include <atomic>
#include <deque>
#include <future>

#include "base/ordered_pool.h"

namespace timbre {

// A job's threads, shared evenly among the utterances that are being embedded. In a long list each utterance has the
// thread that it runs on. An utterance that is alone, or the last to finish, has them all.
class SharedThreads {
 public:
  explicit SharedThreads(int num_threads) : num_threads_(num_threads) {}

  // One utterance's share, for as long as this object lives.
  class Share {
   public:
    explicit Share(SharedThreads& threads) : threads_(threads) { ++threads_.users_; }
    Share(const Share&) = delete;
    Share& operator=(const Share&) = delete;
    ~Share() { --threads_.users_; }

    int Size() const { return std::max(threads_.num_threads_ / threads_.users_, 1); }

    // As in OrderedPool, with as many threads as the share has at this moment.
    void Submit(OrderedPool::Work work) {
      const int size = Size();
      while (std::ssize(running_) >= size) DeliverOne();
      if (size == 1) return work()();
      running_.push_back(std::async(std::launch::async, std::move(work)));
    }

    void DeliverAll() {
      while (!running_.empty()) DeliverOne();
    }

   private:
    void DeliverOne() {
      running_.front().get()();
      running_.pop_front();
    }

    SharedThreads& threads_;
    std::deque<std::future<OrderedPool::Delivery>> running_;
  };

 private:
  int num_threads_;
  std::atomic<int> users_ = 0;
};

}  // namespace timbre
