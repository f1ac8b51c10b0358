#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "arch/network_config.h"
#include "convert/transforms/prune.h"

namespace timbre::search {

// Reads a search space's config, without the lines that a later file overrides. Throws for an unknown key.
std::vector<Assignment> ReadSpaceLines(const std::string& name);

// Returns the keys "GROUP.name" of one group, renamed to "name".
std::vector<Assignment> KeysOfGroup(const std::vector<Assignment>& lines, const std::string& group);

// One point of a search space: a network, and how to train it.
class Candidate {
 public:
  explicit Candidate(std::vector<Assignment> lines);

  // Returns a copy whose final. keys replace the train. keys of the same names.
  Candidate WithFinalKeys() const;

  // The candidate in the format of a recipe's config.
  std::string Text() const;
  // Returns null if the candidate prunes an existing model (the key "from").
  std::unique_ptr<NetworkConfig> Network() const;
  // Throws if the keys describe no valid network.
  Model Build(int64_t seed) const;
  // The train. keys as options of nnet-train, with num-epochs scaled by `share`.
  std::vector<std::string> TrainingFlags(double share) const;
  // The final. keys as options of nnet-train.
  std::vector<std::string> FinalFlags() const;
  // Loads the teacher for distillation, or returns an empty model if there is none.
  Model Teacher() const;

 private:
  std::vector<Assignment> lines_;
};

}  // namespace timbre::search
