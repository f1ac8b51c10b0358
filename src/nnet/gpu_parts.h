#pragma once

namespace timbre {

// Switches for Timbre's custom GPU code, each off unless TIMBRE_GPU_PARTS names it. A CPU emulates the code for tests.
struct GpuParts {
  bool features = false;
  bool pooling = false;
  bool loss = false;
  bool graphs = false;

  // Throws for an unknown name.
  static GpuParts FromEnvironment();
};

}  // namespace timbre
