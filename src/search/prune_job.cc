#include "search/prune_job.h"

#include "base/log.h"
#include "graph/weights.h"

namespace timbre::search {

namespace {

KeptUnits LargestWithinBudget(const Pruner& pruner, PruneOptions options, const Budget& budget) {
  constexpr int kHalvings = 10;
  std::map<KeptUnits, Costs> known;
  const auto fits = [&](double keep) {
    options.keep = keep;
    const KeptUnits survivors = pruner.Choose(options);
    if (!known.contains(survivors)) known[survivors] = budget.CostsOf(pruner.Apply(survivors, options.time_stride));
    return budget.Allows(known[survivors]);
  };
  double low = 0;
  double high = options.keep;
  if (fits(high)) return pruner.Choose(options);
  if (!fits(low)) {
    throw Error("even the narrowest network is over the budget, with {}. Raise the budget, or lower --multiple",
                known[pruner.Choose(options)].Describe());
  }
  for (int i = 0; i < kHalvings; ++i) {
    const double middle = (low + high) / 2;
    (fits(middle) ? low : high) = middle;
  }
  options.keep = low;
  Log("--keep={} fits the budget, with {}", low, known[pruner.Choose(options)].Describe());
  return pruner.Choose(options);
}

void LogUnprunedLayers(const ChannelMap& map) {
  std::map<std::string, std::vector<std::string>> by_reason;
  for (const ChannelGroup& group : map.groups) {
    if (group.kept_whole_for.empty()) continue;
    for (const std::string& layer : group.layers) {
      std::vector<std::string>& layers = by_reason[group.kept_whole_for];
      if (std::ranges::count(layers, layer) == 0) layers.push_back(layer);
    }
  }
  for (const auto& [reason, layers] : by_reason) Log("kept whole for {}: {}", reason, Join(layers));
}

}  // namespace

void PruneJobOptions::Register(Options& options) {
  prune.Register(options);
  budget.Register(options);
  options.Add("mask", &mask, "Rspecifier of a vector for some layers, with 1 for each channel that stays and else 0");
  options.Add("write-mask", &write_mask, "Wspecifier for the mask that is used");
  options.Add("fresh-weights", &fresh_weights, "Give the smaller network untrained weights, as a baseline");
  options.Add("seed", &seed, "Seed of fresh weights");
}

void PruneJobOptions::Check(const Options& given) const {
  const bool by_importance = given.WasSet("keep") || given.WasSet("keep-by") || budget.IsSet();
  if (mask.empty() ? !by_importance && prune.time_stride == 1 : by_importance)
    throw UsageError("give either --mask, or any of --keep, --keep-by and a budget such as --max-operations");
  if (prune.keep == 0) throw UsageError("--keep must be above 0");
}

Model Prune(const Model& model, const PruneJobOptions& options) {
  const Pruner pruner(model);
  KeptUnits survivors;
  if (!options.mask.empty()) {
    survivors = pruner.ReadMask(options.mask);
  } else {
    LogUnprunedLayers(pruner.Map());
    survivors = options.budget.IsSet() ? LargestWithinBudget(pruner, options.prune, options.budget)
                                       : pruner.Choose(options.prune);
  }
  Model pruned = pruner.Apply(survivors, options.prune.time_stride);
  if (!options.write_mask.empty()) pruner.WriteMask(survivors, options.write_mask);
  Log("from {} to {}", Costs::Of(model).Describe(), Costs::Of(pruned).Describe());
  if (!options.fresh_weights) return pruned;
  Model fresh{pruned.architecture, pruned.front_end, pruned.graph};
  InitializeWeights(fresh, /*num_classes=*/0, options.seed);
  return fresh;
}

}  // namespace timbre::search
