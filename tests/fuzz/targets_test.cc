#include "fuzz/targets.h"

#include "base/random.h"
#include "support/sandbox.h"

namespace timbre {
namespace {

using Parsers = Sandbox;

TEST_F(Parsers, AcceptTheirSeedsAndSurviveSeededDamage) {
  for (const auto& [name, target] : FuzzTargets()) {
    Random random(name);
    for (const std::string& seed : target.seeds(Source(""))) {
      EXPECT_TRUE(Accepts(target, seed)) << name << ": " << seed.substr(0, 100);
      for (int round = 0; round < 40; ++round) {
        std::string damaged = seed;
        damaged[random.Next() % seed.size()] = static_cast<char>(random.Next());
        if (round % 4 == 0) damaged.resize(random.Next() % seed.size());
        EXPECT_NO_THROW(Accepts(target, damaged)) << name << ", round " << round;
      }
    }
  }
}

}  // namespace
}  // namespace timbre
