#pragma once

#include "engine/convolution.h"
#include "engine/layout.h"
#include "graph/executor.h"
#include "graph/model.h"

namespace timbre::engine {

struct ProgramOptions {
  const Kernels* kernels = nullptr;
  Precision precision = Precision::kFp32;  // Or kBf16, or kInt8.
  bool use_onednn = false;
  // Whether every convolution's input is stored unfused, so that calibration can read it.
  bool calibrating = false;
  // Threads for packing the weights, which takes much of a short job's time.
  int num_threads = 1;
};

// A folded model compiled for the CPU: fused stages, a memory plan and packed weights. It runs at any length.
class Program {
 public:
  Program(Model model, const ProgramOptions& options);

  const ProgramOptions& Options() const { return options_; }
  const Graph& Network() const { return graph_; }
  const std::vector<Stage>& Stages() const { return stages_; }
  const Layout& MemoryLayout() const { return *layout_; }

  void RunStage(size_t stage, Workspace& space, int64_t begin, int64_t end) const { steps_[stage](space, begin, end); }
  // A stage's frames may be computed in parts that start at multiples of this, with the same bits; 0 if they may not.
  int64_t SplitUnit(size_t stage) const { return split_units_[stage]; }
  // Returns the output's frames, one after another.
  Vector Output(const Workspace& space) const;

  // Whether the node would run in int8 if its input were calibrated.
  bool CanQuantize(const Node& node) const;

 private:
  bool IsConvolution(const Stage& stage) const;
  Method MethodFor(const Model& model, const Node& node) const;
  void FindSegments();
  void FuseQuantizers(const Model& model);
  int64_t SplitUnitOf(const Model& model, const Stage& stage) const;
  Step OncePerSegment(const Stage& stage, Step step) const;
  Step ConvolutionStep(Model& model, const Stage& stage);

  ProgramOptions options_;
  Graph graph_;
  bool affords_strassen_ = false;
  // By Value: if a value is the same throughout each segment of so many frames, that number, and otherwise 0.
  std::vector<int64_t> segment_frames_;
  std::vector<Stage> stages_;
  std::vector<int64_t> split_units_;
  std::optional<Layout> layout_;
  BumpAllocator weights_;
  std::vector<Step> steps_;
};

}  // namespace timbre::engine
