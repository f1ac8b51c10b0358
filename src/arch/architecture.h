#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/options.h"
#include "graph/builder.h"

namespace timbre {

// A family of networks with its settings. Layer names are WeSpeaker's, so that tensors correspond one to one.
class Architecture {
 public:
  virtual ~Architecture() = default;

  // Adds the keys of its config.
  virtual void Register(Options& options) = 0;
  // Takes the features `x`, [time, channels], to one or more positions.
  virtual void Build(const Builder& net, Value x) const = 0;
};

std::vector<std::string> ArchitectureNames();
// Throws for an unknown name.
std::unique_ptr<Architecture> MakeArchitecture(const std::string& name);

std::unique_ptr<Architecture> MakeXvector();
std::unique_ptr<Architecture> MakeEcapa();
std::unique_ptr<Architecture> MakeResNet();
std::unique_ptr<Architecture> MakeCamPlusPlus();

// Bounds on config keys, far above real networks.
inline constexpr Options::Bounds<int> kWidthBounds{1, 16384};
inline constexpr Options::Bounds<int> kDepthBounds{1, 256};

}  // namespace timbre
