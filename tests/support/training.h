#pragma once

#include <string>

#include "base/format.h"
#include "support/samples.h"
#include "support/sandbox.h"

namespace timbre {

// A test with the data directories "train" (3 steps an epoch) and "valid" (other speakers), and a tiny "init.mdl".
class Training : public Sandbox {
 protected:
  void SetUp() override {
    WriteVoices("train", 4, 6);
    WriteVoices("valid", 3, 3, 10);
    WriteFreshModel("init.mdl");
  }

  static std::string Train(const std::string& options, const std::string& dir,
                           const std::string& inputs = "init.mdl train") {
    return Format("nnet-train --device=cpu --num-threads=1 --batch-size=8 --chunk-frames=60 --num-epochs=2 {} {} {}",
                  options, inputs, dir);
  }

  // The messages of a command that must succeed.
  static std::string Log(const std::string& command) { return Ok(command + " 2>&1"); }

  // Sends a signal to a training command once the log in `dir` has that many rows.
  static std::string Interrupt(const std::string& command, const std::string& dir, int rows,
                               const std::string& signal) {
    return Format(
        "{} & until (($(cat {}/log/train.csv | wc -l) > {})) || ! kill -0 $!; do sleep 0.005; done; kill -{} $!; wait "
        "$!",
        command, dir, rows, signal);
  }
};

}  // namespace timbre
