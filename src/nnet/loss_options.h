#pragma once

#include "base/options.h"

namespace timbre {

enum class LossType { kAam, kSoftmax };

struct LossOptions {
  LossType type = LossType::kAam;
  double scale = 32;

  void Register(Options& options) {
    options.AddChoice("loss", &type, {"aam", "softmax"}, "Additive angular margin, or plain softmax");
    options.Add("scale", &scale, "aam: what cosines are multiplied by", {0.001, 1000});
  }
};

}  // namespace timbre
