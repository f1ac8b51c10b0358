// A recipe's --model. The work directory keeps a copy, which follows the original for as long as that is there.
#pragma once

#include <optional>
#include <string>

#include "graph/model.h"
#include "recipe/run_options.h"

namespace timbre::recipe {

class StartModel {
 public:
  // Throws if --model is no model.
  explicit StartModel(const RunOptions& run);

  // Of the copy, within the work directory; empty if the experiment starts from fresh weights.
  std::string Path() const { return is_wanted_ ? folder_ + "/start.mdl" : ""; }
  bool IsOutOfDate() const { return replacement_.has_value(); }
  // What was made from an earlier copy is set aside with it.
  void UpdateCopy() const;

 private:
  WorkDir work_;
  std::string folder_;
  bool is_wanted_ = false;
  std::optional<Model> replacement_;
};

}  // namespace timbre::recipe
