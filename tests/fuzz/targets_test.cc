#include "fuzz/targets.h"

#include <sys/wait.h>
#include <unistd.h>

#include "base/random.h"
#include "support/sandbox.h"

namespace timbre {
namespace {

using Parsers = Sandbox;

void DamageSeeds() {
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

// In a process of its own, since the confinement lasts.
TEST_F(Parsers, AcceptTheirSeedsAndSurviveSeededDamage) {
  const pid_t child = fork();
  if (child == 0) {
    ConfineFuzzing();
    DamageSeeds();
    std::fflush(stdout);
    _exit(HasFailure() ? 1 : 0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

}  // namespace
}  // namespace timbre
