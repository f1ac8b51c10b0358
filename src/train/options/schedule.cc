#include "train/options/schedule.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace timbre {

namespace {

RateSegment ParseSegment(std::string_view text) {
  const std::vector<std::string_view> parts = Split(text, ":");
  if (parts.size() != 3 || parts[2].find_first_of("+-xX*") != 0)
    throw Error("a segment is START:END:+AMOUNT, START:END:-AMOUNT or START:END:xFACTOR, not {}", Quote(text));
  constexpr Options::Bounds<double> kFraction{0, 1};
  const bool multiplies = parts[2].find_first_of("+-") != 0;
  const RateSegment segment{
      kFraction.Parse(parts[0]), kFraction.Parse(parts[1]), multiplies,
      multiplies ? Options::Bounds<double>{0}.Parse(parts[2].substr(1)) : ParseNumber<double>(parts[2])};
  if (segment.end < segment.start) throw Error("the segment {} ends before it starts", Quote(text));
  return segment;
}

void AddSegments(Options& options, std::vector<RateSegment>* segments) {
  const auto set = [=](std::string_view text) {
    segments->clear();
    for (const std::string_view piece : Split(text, ", ")) segments->push_back(ParseSegment(piece));
  };
  const auto get = [=] {
    std::vector<std::string> pieces;
    for (const auto& [start, end, multiplies, amount] : *segments)
      pieces.push_back(multiplies ? Format("{}:{}:x{}", start, end, amount) : Format("{}:{}:{:+}", start, end, amount));
    return Join(pieces, ",");
  };
  options.Add({"rate-segments", "piecewise: windows of the run that add or multiply, as in 0.1:0.3:+0.01,0.5:1:x0.1",
               set, get});
}

double ShareOfWindow(double progress, double start, double end) {
  if (progress >= end) return 1;
  return progress <= start ? 0 : (progress - start) / (end - start);
}

}  // namespace

void ScheduleOptions::Register(Options& options) {
  options.Add("learning-rate", &learning_rate, "Rate at the start of the decay; the default depends on --optimizer",
              {1e-12});
  options.Add("final-learning-rate", &final_learning_rate, "Rate at the end of the decay, or its floor", {0});
  options.Add("reference-batch-size", &reference_batch_size, "If not 0, rates are multiplied by --batch-size over this",
              {0});
  options.AddChoice("decay", &decay, {"cosine", "exponential", "constant", "inverse-sqrt", "piecewise", "plateau"},
                    "How the rate changes over the run");
  options.Add("warmup-fraction", &warmup_fraction, "Share of the run over which the rate is scaled up from 0", {0, 1});
  options.Add("cycles", &cycles, "cosine: how many times the rate falls, restarting from the top", {1, 300});
  options.Add("cycle-growth", &cycle_growth, "cosine: the length of a cycle over that of the one before", {1, 10});
  AddSegments(options, &segments);
  options.Add("plateau-patience", &plateau_patience, "plateau: validations with no gain that pass without a cut", {0});
  options.Add("plateau-factor", &plateau_factor, "plateau: what a cut multiplies the rate by", {0, 1});
  options.Add("initial-step", &initial_step, "Steps to count as done at the start; -1 for none, or the checkpoint's",
              {-1});
}

void MarginOptions::Register(Options& options) {
  options.Add("margin", &margin, "aam, am: margin at the end of its ramp, in radians for aam", {0, 1.5});
  options.Add("initial-margin", &initial, "Margin before the ramp", {0, 1.5});
  options.Add("margin-start-fraction", &start_fraction, "Share of the run at which the ramp starts", {0, 1});
  options.Add("margin-end-fraction", &end_fraction, "Share of the run at which it ends", {0, 1});
  options.AddChoice("margin-ramp", &ramp, {"linear", "exponential"}, "Its shape; exponential rises early");
}

Margins MarginOptions::At(double progress, double inter_margin) const {
  constexpr double kLeftAtEnd = 1e-3;  // As in WeSpeaker.
  double share = ShareOfWindow(progress, start_fraction, end_fraction);
  if (ramp == Ramp::kExponential && share < 1) share = 1 - std::pow(kLeftAtEnd, share);
  const double now = std::lerp(initial, margin, share);
  return {now, margin > 0 ? inter_margin * now / margin : inter_margin * share};
}

void Plateau::Observe(bool improved, const ScheduleOptions& options) {
  since_best = improved ? 0 : since_best + 1;
  waited = improved ? 0 : waited + 1;
  if (options.decay != Decay::kPlateau || waited <= options.plateau_patience) return;
  waited = 0;
  ++cuts;
}

Schedule::Schedule(ScheduleOptions options, int64_t total_steps, int batch_size)
    : options_(std::move(options)),
      total_steps_(static_cast<double>(total_steps)),
      warmup_steps_(std::max(options_.warmup_fraction * total_steps_, 1.0)),
      scale_(options_.reference_batch_size > 0 ? static_cast<double>(batch_size) / options_.reference_batch_size : 1) {}

double Schedule::LearningRate(int64_t step, const Plateau& plateau) const {
  return scale_ * Decayed(step, plateau) * std::min((step + 1) / warmup_steps_, 1.0);
}

double Schedule::Decayed(int64_t step, const Plateau& plateau) const {
  const double first = options_.learning_rate;
  const double last = options_.final_learning_rate;
  switch (options_.decay) {
    case Decay::kCosine: return std::lerp(last, first, 0.5 + 0.5 * std::cos(std::numbers::pi * PlaceInCycle(step)));
    case Decay::kExponential: return first * std::pow(last / first, step / total_steps_);
    case Decay::kInverseSqrt: return std::max(last, first * std::sqrt(std::min(warmup_steps_ / (step + 1), 1.0)));
    case Decay::kPiecewise: return std::max(last, Piecewise(step / total_steps_));
    case Decay::kPlateau: return std::max(last, first * std::pow(options_.plateau_factor, plateau.cuts));
    case Decay::kConstant: break;
  }
  return first;
}

// The progress through the current cosine cycle, from 0 to 1 (Loshchilov and Hutter 2017). The cycles fill the run.
double Schedule::PlaceInCycle(int64_t step) const {
  constexpr double kRounding = 1e-6;
  double units = 0;
  for (int cycle = 0; cycle < options_.cycles; ++cycle) units += std::pow(options_.cycle_growth, cycle);
  double length = total_steps_ / units;
  auto place = static_cast<double>(step);
  for (int cycle = 1; cycle < options_.cycles && place + kRounding >= length; ++cycle) {
    place -= length;
    length *= options_.cycle_growth;
  }
  return place / length;
}

double Schedule::Piecewise(double progress) const {
  double rate = options_.learning_rate;
  for (const auto& [start, end, multiplies, amount] : options_.segments) {
    const double share = ShareOfWindow(progress, start, end);
    rate = multiplies ? rate * std::pow(amount, share) : rate + amount * share;
  }
  return rate;
}

}  // namespace timbre
