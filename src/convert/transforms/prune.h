#pragma once

#include <string>
#include <vector>

#include "base/pattern.h"
#include "convert/transforms/channel_map.h"
#include "graph/model.h"

namespace timbre {

struct PruneOptions {
  double keep = 1;
  std::vector<NamedNumber> keep_by;
  int multiple = 1;
  int time_stride = 1;

  void Register(Options& options);
};

// For each unit (see ChannelGroup), whether pruning keeps it.
using KeptUnits = std::vector<bool>;

// Structured pruning: removes whole channels from a model. The model must outlive the Pruner.
class Pruner {
 public:
  explicit Pruner(const Model& model);

  const ChannelMap& Map() const { return map_; }

  // Keeps the most important units of each group.
  KeptUnits Choose(const PruneOptions& options) const;

  // A mask is a table with a vector for some layers: 1 for each output channel that stays, and 0 for the others.
  KeptUnits ReadMask(const std::string& rspecifier) const;
  void WriteMask(const KeptUnits& survivors, const std::string& wspecifier) const;

  // Returns the pruned model, which computes what the original would with zero weights on every removed channel. A
  // `time_stride` above 1 also multiplies the first convolution's stride, so that later layers see fewer frames.
  Model Apply(const KeptUnits& survivors, int time_stride = 1) const;

 private:
  const Model& model_;
  ChannelMap map_;
  std::vector<double> importance_;
  std::map<std::string, Value> layers_;
};

}  // namespace timbre
