#pragma once

namespace timbre {

// Our own GPU code, which is off unless the environment's TIMBRE_GPU_PARTS names it. On a CPU it runs slowly, as a
// check.
struct GpuParts {
  bool features = false;
  bool pooling = false;
  bool loss = false;
  bool graphs = false;

  // Throws for an unknown name.
  static GpuParts FromEnvironment();
};

}  // namespace timbre
