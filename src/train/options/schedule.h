// The learning-rate and margin schedules.
#pragma once

#include <cstdint>
#include <vector>

#include "base/options.h"
#include "nnet/loss_options.h"

namespace timbre {

enum class Decay { kCosine, kExponential, kConstant, kInverseSqrt, kPiecewise, kPlateau };
enum class Ramp { kLinear, kExponential };

// Between `start` and `end`, the rate grows linearly by `amount`, or exponentially by a factor of `amount`.
struct RateSegment {
  double start = 0;
  double end = 0;
  bool multiplies = false;
  double amount = 0;
};

// Times are fractions of the whole run, so that one schedule suits any number of epochs.
struct ScheduleOptions {
  double learning_rate = 0.002;
  double final_learning_rate = 1e-5;
  int reference_batch_size = 0;
  Decay decay = Decay::kCosine;
  double warmup_fraction = 0.08;
  int cycles = 1;
  double cycle_growth = 1;
  std::vector<RateSegment> segments;
  int plateau_patience = 2;
  double plateau_factor = 0.5;
  int64_t initial_step = -1;

  void Register(Options& options);
};

struct MarginOptions {
  double margin = 0.2;
  double initial = 0;
  double start_fraction = 0.1;
  double end_fraction = 0.4;
  Ramp ramp = Ramp::kLinear;

  void Register(Options& options);
  // `progress` is the fraction of the run that is done. `inter_margin` ramps in proportion to the target's margin.
  Margins At(double progress, double inter_margin) const;
};

// Counts validations without improvement, for the plateau schedule and early stopping.
struct Plateau {
  int64_t since_best = 0;  // Validations since the best one.
  int64_t waited = 0;      // Like since_best, but reset whenever the rate is cut.
  int64_t cuts = 0;

  void Observe(bool improved, const ScheduleOptions& options);
};

// The learning rate as a function of the step, which counts from 0.
class Schedule {
 public:
  Schedule(ScheduleOptions options, int64_t total_steps, int batch_size);

  double LearningRate(int64_t step, const Plateau& plateau = {}) const;

 private:
  double Decayed(int64_t step, const Plateau& plateau) const;
  double PlaceInCycle(int64_t step) const;
  double Piecewise(double progress) const;

  ScheduleOptions options_;
  double total_steps_;
  double warmup_steps_;
  double scale_;
};

}  // namespace timbre
