#pragma once

#include "support/samples.h"
#include "support/sandbox.h"

namespace timbre {

// With the data directories train and dev, an untrained final.mdl, and its deploy.mdl for 12.5% false accepts.
class Deployed : public Sandbox {
 protected:
  void SetUp() override {
    WriteVoices("train", 20, 2);
    WriteVoices("dev", 8, 4, 100);
    WriteFreshModel("final.mdl", std::string(kTinyNetwork) + " --num-targets=20 --set=normalization=none");
    Ok("nnet-deploy --precision=fp32 --false-accept-rate=0.125 final.mdl dev deploy.mdl");
  }
};

}  // namespace timbre
