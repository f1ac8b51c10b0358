#include "train/data/loader.h"

#include <boost/scope/defer.hpp>

namespace timbre {

Batch Loader::Next() {
  while (next_ < end_ && pool_.Pending() < pool_.Capacity()) {
    pool_.Submit([this, number = next_++] {
      return [this, batch = maker_(PlanInTurn(number))]() mutable { delivered_ = std::move(batch); };
    });
  }
  pool_.DeliverOne();
  return std::move(delivered_);
}

// The pool starts tasks in order, so the task whose turn it is has already started and this cannot deadlock.
BatchPlan Loader::PlanInTurn(int64_t number) {
  for (int64_t turn = turn_; turn != number; turn = turn_) turn_.wait(turn);
  const boost::scope::defer_guard pass_on([this] {
    ++turn_;
    turn_.notify_all();
  });
  return planner_(number);
}

}  // namespace timbre
