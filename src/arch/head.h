// The last layers of every architecture: pooling over time, and the embedding layers.
#pragma once

#include "base/options.h"
#include "graph/builder.h"

namespace timbre {

// Bounds on config keys, far above real networks.
inline constexpr Options::Bounds<int> kWidthBounds{1, 16384};
inline constexpr Options::Bounds<int> kDepthBounds{1, 256};

struct Pooling {
  enum class Kind { kMean, kDeviation, kStatistics, kAttentive, kMultiHead, kMultiQuery };

  Kind kind = Kind::kStatistics;
  int bottleneck = 0;
  bool context = true;
  int heads = 0;
  int queries = 2;
  double epsilon = 1e-7;

  void Register(Options& options);
  // [time, (frequency,) channels] -> one vector.
  Value Apply(const Builder& net, Value x) const;
};

struct Head {
  enum class Position { kFar, kNearAffine, kNear };

  Pooling pooling;
  int embedding_dim = 256;
  Position last = Position::kFar;

  void Register(Options& options);
  // Names the first embedding `far`. Unless `last` is kFar, adds a second layer, which gives `near_affine` and `near`.
  void AddPositions(const Builder& net, Value far) const;
  // Adds the pooling, one linear layer, and the positions.
  void Build(const Builder& net, Value x, const std::string& linear_name = "seg_1") const;
};

}  // namespace timbre
