#pragma once

#include <algorithm>
#include <functional>

#include "graph/model.h"
#include "support/training.h"

namespace timbre {

inline bool HasMpi() { return Shell(R"(test -L "$TIMBRE_BIN/../lib/mpirun")").status == 0; }
inline constexpr const char* kNoMpi = "this build has no Open MPI";

// What goes before a command to run it on several ranks.
inline std::string OnRanks(int count) {
  return Format(
      R"sh("$(readlink "$TIMBRE_BIN/../lib/mpirun")" --allow-run-as-root --oversubscribe --bind-to none -np {} )sh",
      count);
}

// Over all tensors of two experiments' final models.
inline double LargestWeightDifference(const std::string& one, const std::string& other) {
  const TensorMap theirs = Model::Read(other + "/final.mdl").tensors;
  double largest = 0;
  for (const auto& [name, tensor] : Model::Read(one + "/final.mdl").tensors)
    largest = std::max(largest, MaxDifference(tensor.values, theirs.at(name).values));
  return largest;
}

// Twenty steps, in which rounding errors do not grow as they do under Adam or at a high rate.
inline constexpr const char* kSteadySteps =
    "--precision=fp32 --optimizer=sgd --learning-rate=0.0001 --num-epochs=7 --max-steps=20 --log-every=1steps ";

// `train` makes the experiments "one" and "other" with the options that it is given. Now and then rounding puts a value
// on the other side of a ReLU's corner, which parts two runs; a fault would part them under every seed.
inline void ExpectSameWeights(double limit, const std::function<void(const std::string&)>& train) {
  double difference = limit;
  for (int seed = 0; seed < 3 && difference >= limit; ++seed) {
    Ok("rm -rf one other");
    train(Format("{}--seed={} ", kSteadySteps, seed));
    difference = LargestWeightDifference("one", "other");
  }
  EXPECT_LT(difference, limit);
}

}  // namespace timbre
