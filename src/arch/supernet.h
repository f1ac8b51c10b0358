// An EfficientNet whose blocks each have several branches, of which a search keeps one.
#pragma once

#include <string>
#include <vector>

#include "base/options.h"

namespace timbre {

struct Branch {
  int kernel = 1;
  int expansion = 0;  // 0 skips the block.

  // What its layers' names have after the block's.
  std::string Name() const { return expansion == 0 ? "skip" : Format("k{}e{}", kernel, expansion); }
};

struct SupernetOptions {
  enum class Kind { kNone, kDarts, kFairNas };

  Kind kind = Kind::kNone;
  std::vector<int> kernels = {3, 5};
  std::vector<int> expansions = {3, 6, 0};

  void Register(Options& options);
  // In the order of the inputs of each block's last node.
  std::vector<Branch> Branches() const;
};

// That node's name, after the block's.
inline constexpr const char* kJunctionName = "choice";

}  // namespace timbre
