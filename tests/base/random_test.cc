#include "base/random.h"

#include "support/sandbox.h"

namespace timbre {
namespace {

// Models and checkpoints depend on these streams, so they must never change.
TEST(Random, IsSplitMix64) {
  Random random;
  EXPECT_EQ(random.Next(), 0xe220a8397b1dcdaf);
  EXPECT_EQ(random.Next(), 0x6e789e6aa1b965f4);
}

TEST(Random, HashesWithFnv1a) { EXPECT_EQ(StableHash("foobar"), 0x85944171f73967e8); }

TEST(Random, StreamsDifferByEachPartOfTheirName) {
  EXPECT_NE(Random(1, "a", 2).Next(), Random(2, "a", 1).Next());
  EXPECT_NE(Random(1, "a", 2).Next(), Random(1, "b", 2).Next());
}

}  // namespace
}  // namespace timbre
