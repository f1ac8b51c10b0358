#pragma once

#include "base/options.h"
#include "table/matrix.h"

namespace timbre {

struct VadOptions {
  float energy_threshold = 5;
  float energy_mean_scale = 0.5;
  int frames_context = 0;
  float proportion_threshold = 0.6F;

  void Register(Options& options);
};

// Kaldi's energy-based voice activity detection: 1 for each voiced frame, else 0. Column 0 must be log energy.
Vector DetectVoice(const Matrix& features, const VadOptions& options);

// Throws if the lengths differ or no frame is voiced.
Matrix SelectVoicedFrames(const Matrix& features, const Vector& voiced);

}  // namespace timbre
