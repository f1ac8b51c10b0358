#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "arch/network_config.h"
#include "convert/transforms/prune.h"

namespace timbre::search {

// The lines of a space's config, less those that a later file overrides. Throws for a key of no known kind.
std::vector<Assignment> ReadSpaceLines(const std::string& name);

// The keys "GROUP.name" as "name".
std::vector<Assignment> KeysOfGroup(const std::vector<Assignment>& lines, const std::string& group);

// A point of a space: a network, and how to train it.
class Candidate {
 public:
  explicit Candidate(std::vector<Assignment> lines);

  // The same, with its final. keys in place of the train. keys of those names.
  Candidate InFull() const;

  // In the keys of a recipe's config.
  std::string Text() const;
  // Null if the network is that of a model.
  std::unique_ptr<NetworkConfig> Network() const;
  // Throws if its keys make no network.
  Model Build(int64_t seed) const;
  // For nnet-train, with a share of the epochs.
  std::vector<std::string> TrainingFlags(double share) const;
  // Those of the final. keys alone.
  std::vector<std::string> FinalFlags() const;
  // With no tensors if it has none.
  Model Teacher() const;

 private:
  std::vector<Assignment> lines_;
};

}  // namespace timbre::search
