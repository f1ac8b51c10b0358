#pragma once

#include <functional>
#include <span>
#include <string>

#include "base/options.h"
#include "table/matrix.h"

namespace timbre {

enum class Device { kAuto, kCpu, kCuda };
enum class Precision { kAuto, kFp32, kBf16, kFp16, kInt8 };

struct ComputeOptions {
  Device device = Device::kAuto;
  Precision precision = Precision::kAuto;

  void Register(Options& options) {
    options.AddChoice("device", &device, {"auto", "cpu", "cuda"},
                      "Where the network runs; auto takes a GPU if there is one");
    options.AddChoice("precision", &precision, {"auto", "fp32", "bf16", "fp16", "int8"},
                      "Arithmetic; auto takes bf16 where the hardware has it");
  }
};

// The interface for inference: computes one named output (a position) of a model from features.
class Executor {
 public:
  virtual ~Executor() = default;

  // `features` are normalised [frames, dim] matrices, each of at least the graph's MinFrames. The result has a row for
  // each utterance, or if the output keeps its time axis, a row for each frame of each utterance in turn.
  // Several threads may call it at once. The CPU engine shares each utterance among `num_threads`, with the same
  // result.
  virtual Matrix Run(std::span<const Matrix* const> features, int num_threads) const = 0;
  // Run in two halves: the part that any thread may do, and then a function to call on the thread that drives a GPU.
  virtual std::function<Matrix()> Start(std::span<const Matrix* const> features, int num_threads) const {
    return [rows = Run(features, num_threads)] { return rows; };
  }

  virtual bool OnGpu() const = 0;
  // The device and precision, for the log: "cpu, fp32".
  virtual std::string Describe() const = 0;
};

}  // namespace timbre
