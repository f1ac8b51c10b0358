#include "base/ordered_pool.h"

#include <boost/asio/packaged_task.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/thread_pool.hpp>
#include <deque>
#include <future>
#include <utility>

namespace timbre {

struct OrderedPool::State {
  explicit State(int num_threads) : threads(num_threads) {}

  std::deque<std::future<Delivery>> results;
  boost::asio::thread_pool threads;
};

OrderedPool::OrderedPool(int num_threads)
    : state_(std::make_unique<State>(num_threads)), capacity_(int64_t{4} * num_threads) {}

OrderedPool::~OrderedPool() = default;

void OrderedPool::Submit(Work work) {
  if (capacity_ == 0) return work()();
  if (Pending() >= capacity_) DeliverOne();
  // A future keeps its task's function alive, so the task releases the work and its captured inputs itself.
  std::packaged_task<Delivery()> task([work = std::move(work)]() mutable { return std::exchange(work, nullptr)(); });
  state_->results.push_back(boost::asio::post(state_->threads, std::move(task)));
}

void OrderedPool::DeliverOne() {
  std::future<Delivery> result = std::move(state_->results.front());
  state_->results.pop_front();
  result.get()();
}

void OrderedPool::DeliverAll() {
  while (Pending() > 0) DeliverOne();
}

int64_t OrderedPool::Pending() const { return std::ssize(state_->results); }

}  // namespace timbre
