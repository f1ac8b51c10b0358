// The search space of an EfficientNet supernet: each block has several branches, of which a search keeps one.
#pragma once

#include <string>
#include <vector>

#include "base/options.h"

namespace timbre {

struct Branch {
  int kernel = 1;
  int expansion = 0;  // 0 skips the block.

  // The part of the branch's layer names that follows the block's name.
  std::string Name() const { return expansion == 0 ? "skip" : Format("k{}e{}", kernel, expansion); }
};

struct SupernetOptions {
  enum class Kind { kNone, kDarts, kFairNas };

  Kind kind = Kind::kNone;
  std::vector<int> kernels = {3, 5};
  std::vector<int> expansions = {3, 6, 0};

  void Register(Options& options);
  // A block's branches, in the order of the inputs of the Choice or Mix node that joins them.
  std::vector<Branch> Branches() const;
};

// The name, within a block, of the node that joins its branches.
inline constexpr const char* kChoiceNodeName = "choice";

}  // namespace timbre
