#pragma once

#include <string>

#include "support/sandbox.h"

namespace timbre {

// A test with a tiny corpus in VoxCeleb's layout under "corpus", and a config for it, "tiny.conf".
class Recipe : public Sandbox {
 protected:
  void SetUp() override;

  // The command that runs egs/voxceleb in the work directory "work".
  static std::string Command(const std::string& options);
  // The log of a run that must succeed.
  static std::string Log(const std::string& options) { return Ok(Command(options) + " 2>&1"); }
  static std::string FirstRun(const std::string& options = "") {
    return Log("--corpus corpus --config tiny.conf --nj 1 " + options);
  }

  // Kills a run `kills_per_stage` times in each stage, at random moments, and compares the end with an unbroken run's.
  static void ExpectKillsToChangeNothing(const std::string& options, int kills_per_stage);
};

}  // namespace timbre
