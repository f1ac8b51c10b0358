// The units that the CPU engine runs: a Stage describes some fused nodes, and a Step computes them.
#pragma once

#include <functional>
#include <vector>

#include "engine/memory.h"
#include "engine/view.h"
#include "graph/graph.h"
#include "table/matrix.h"

namespace timbre::engine {

// One thread's working memory. Any step may use `staged` and `scratch` while it runs.
struct Workspace {
  std::vector<View> views;  // By Value.
  Memory values;
  Memory staged;
  Memory scratch;
};

// A fused chain of elementwise operations. It is a Pointwise whose factor and addend are values of the graph.
struct Formula {
  Vector scale;
  Vector shift;
  Value factor = -1;
  Value addend = -1;
  Activation activation = Activation::kNone;
  float ceiling = 0;
  Vector last_scale;
  Vector last_shift;

  // Whether nothing comes after the first scale and shift.
  bool IsAffine() const { return factor < 0 && addend < 0 && activation == Activation::kNone && last_scale.empty(); }
  bool IsIdentity() const { return IsAffine() && scale.empty(); }
  // Appends x * then_scale + then_shift.
  void AppendAffine(const Vector& then_scale, const Vector& then_shift);
  // The Pointwise for the channels from `first` on, without the factor and the addend.
  Pointwise Constants(int64_t first = 0) const;

  // Computes the frames from `begin` to `end` of `out`.
  void Apply(const Kernels& kernels, const Workspace& space, const View& in, const View& out, int64_t begin,
             int64_t end) const;
};

// One node of the graph, with the formulas that are fused before and after it.
struct Stage {
  Value node = -1;  // -1 if there is only `after`.
  std::vector<Value> inputs;
  Formula before;  // Applied to the input of a convolution.
  Formula after;
  Value output = -1;
  bool stores_u8 = false;  // `after` ends in the quantiser of the one convolution that reads the output.

  // InputReads gives the values that the stage reads at its input's frames. Reads adds the operands of `after`.
  std::vector<Value> InputReads() const;
  std::vector<Value> Reads() const;
};

// Computes the frames from `begin` to `end` of a stage's output; from 0 to 1 if that has no time axis.
using Step = std::function<void(Workspace& space, int64_t begin, int64_t end)>;

}  // namespace timbre::engine
