#include "base/ordered_pool.h"

#include <future>

#include "base/error.h"
#include "support/sandbox.h"

namespace timbre {
namespace {

TEST(OrderedPool, DeliversInOrderThoughLaterWorkEndsFirst) {
  std::promise<void> second_ended;
  std::vector<int> delivered;
  OrderedPool pool(2);
  pool.Submit([&] {
    second_ended.get_future().wait();
    return [&] { delivered.push_back(1); };
  });
  pool.Submit([&] {
    second_ended.set_value();
    return [&] { delivered.push_back(2); };
  });
  pool.DeliverAll();
  EXPECT_THAT(delivered, ElementsAre(1, 2));
}

TEST(OrderedPool, HoldsNoMoreThanItsCapacity) {
  OrderedPool pool(3);
  for (int i = 0; i < 100; ++i) {
    pool.Submit([] { return [] {}; });
    ASSERT_LE(pool.Pending(), pool.Capacity());
  }
}

TEST(OrderedPool, ThrowsOnTheOwnersThread) {
  OrderedPool pool(2);
  pool.Submit([]() -> OrderedPool::Delivery { throw Error("broken"); });
  EXPECT_EQ(ErrorOf([&] { pool.DeliverAll(); }), "broken");
}

}  // namespace
}  // namespace timbre
