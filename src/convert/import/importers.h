// One function for each toolkit. It gives the config of the network that the weights belong to, and renames them to
// fit it; or nothing, if they are not that toolkit's.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/remote.h"
#include "convert/import/foreign_weights.h"

namespace timbre {

struct ForeignNetwork {
  std::string toolkit;
  std::vector<Assignment> keys;  // Of a network config.

  template <class T>
  void Set(const std::string& key, const T& value) {
    keys.push_back({key, Format("{}", value), toolkit + "'s settings"});
  }
  // One "key=value" after another.
  void SetAll(std::string_view settings);
  // From the names of the tensors layer1.0 and onwards.
  void SetBlocks(const ForeignWeights& weights);
};

// Where a peer adds nothing to a variance.
inline constexpr double kNoEpsilon = 1e-14;

// `resource` is the file of the weights.
std::optional<ForeignNetwork> FromWeSpeaker(const Resource& resource, ForeignWeights& weights);
std::optional<ForeignNetwork> FromPyannote(const Resource& resource, ForeignWeights& weights);
std::optional<ForeignNetwork> FromSpeechBrain(const Resource& resource, ForeignWeights& weights);
std::optional<ForeignNetwork> From3dSpeaker(const Resource& resource, ForeignWeights& weights);

// Of 3D-Speaker's packaging: the file that describes a folder, and the weights that it names.
inline constexpr const char* kModelScopeFile = "configuration.json";
std::string ModelScopeWeights(const Resource::Found& description);

}  // namespace timbre
