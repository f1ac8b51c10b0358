#include "base/ordered_pool.h"

#include <condition_variable>
#include <deque>
#include <future>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

namespace timbre {

struct OrderedPool::State {
  void Serve(const std::stop_token& stop) {
    while (true) {
      std::unique_lock lock(mutex);
      if (!wake.wait(lock, stop, [&] { return !waiting.empty(); }) || stop.stop_requested()) return;
      std::packaged_task<Delivery()> task = std::move(waiting.front());
      waiting.pop_front();
      lock.unlock();
      task();
    }
  }

  std::mutex mutex;
  std::condition_variable_any wake;
  std::deque<std::packaged_task<Delivery()>> waiting;
  std::deque<std::future<Delivery>> results;
  std::vector<std::jthread> threads;  // Last, so that they end before the rest is destroyed.
};

OrderedPool::OrderedPool(int num_threads) : state_(std::make_unique<State>()), capacity_(int64_t{4} * num_threads) {
  for (int i = 0; i < num_threads; ++i) {
    state_->threads.emplace_back([state = state_.get()](const std::stop_token& stop) { state->Serve(stop); });
  }
}

OrderedPool::~OrderedPool() {
  for (std::jthread& thread : state_->threads) thread.request_stop();
}

void OrderedPool::Submit(Work work) {
  if (state_->threads.empty()) return work()();
  if (Pending() >= capacity_) DeliverOne();
  // A future keeps its task's function alive, so the task lets go of the work's inputs itself.
  std::packaged_task<Delivery()> task([work = std::move(work)]() mutable { return std::exchange(work, nullptr)(); });
  state_->results.push_back(task.get_future());
  const std::scoped_lock lock(state_->mutex);
  state_->waiting.push_back(std::move(task));
  state_->wake.notify_one();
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
