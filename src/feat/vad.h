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

// 1 for each voiced frame and 0 for the others, judged by the log energy in the first column.
Vector DetectVoice(const Matrix& features, const VadOptions& options);

// Throws if the lengths differ or no frame is voiced.
Matrix SelectVoicedFrames(const Matrix& features, const Vector& voiced);

}  // namespace timbre
