// A recipe's config: "key = value" lines, read as text and never run. docs/recipes.md explains the keys.
#pragma once

#include <string>
#include <vector>

#include "base/options.h"

namespace timbre::recipe {

class RecipeConfig {
 public:
  explicit RecipeConfig(std::string work_dir) : work_dir_(std::move(work_dir)) {}

  // `keys_file` has "KEY = DEFAULT|OTHER VALUES" for each key, as a regular expression; a number alone stands for any
  // whole number. With "GROUP.* = TOOL", each key GROUP.NAME is that tool's option.
  void AddKeys(const std::string& keys_file);

  // `file` overrides keys of `defaults`, or replaces it wholly if `file` names a network. `file` may be empty.
  // Returns the files that it took.
  std::vector<std::string> Read(const std::string& file, const std::string& defaults);
  void Set(const Assignment& key);

  bool Has(const std::string& key) const { return values_.contains(key); }
  // These give "" and 0 for a key that is not set.
  std::string Text(const std::string& key) const { return Has(key) ? values_.at(key) : ""; }
  int64_t Number(const std::string& key) const { return Has(key) ? ParseNumber<int64_t>(Text(key)) : 0; }
  const Settings& Values() const { return values_; }

  // Maps each group of keys to the tool that takes them.
  const Settings& Groups() const { return groups_; }
  // The keys of `group`, without the "group." prefix.
  Settings Group(const std::string& group) const;

 private:
  std::vector<Assignment> ReadKeys(const std::string& file) const;

  std::string work_dir_;
  Settings values_;
  Settings patterns_;
  Settings groups_;
};

}  // namespace timbre::recipe
