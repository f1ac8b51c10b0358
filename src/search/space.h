#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/options.h"

namespace timbre::search {

// One searched setting, written as a pair of braces in the space's config.
struct Dimension {
  std::string name;  // The config key, with an index if the key has several dimensions.
  std::vector<std::string> values;
  bool is_range = false;  // Whether the values are ordered, so that neighbours are similar.
};

// For each dimension, the index of the chosen value.
using SpacePoint = std::vector<int>;

// A search space: a config whose values may hold choices, as in {16|32}, {8..64 step 8} and {0.001..0.1 log}.
class Space {
 public:
  // Braces around one of the `placeholders` are left for At to fill.
  Space(const std::vector<Assignment>& lines, const std::vector<std::string>& placeholders);

  const std::vector<Dimension>& Dimensions() const { return dimensions_; }
  std::vector<Assignment> At(const SpacePoint& point, const Settings& placeholders) const;

 private:
  struct Piece {
    std::string text;
    int dimension = -1;
    bool is_placeholder = false;
  };
  struct Line {
    Assignment assignment;
    std::vector<Piece> pieces;
  };
  std::vector<Piece> Parse(const Assignment& line, const std::vector<std::string>& placeholders);

  std::vector<Line> lines_;
  std::vector<Dimension> dimensions_;
};

}  // namespace timbre::search
