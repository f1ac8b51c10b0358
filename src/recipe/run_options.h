// The options of a recipe's run.sh. The work directory remembers them from one run to the next.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/file.h"
#include "base/options.h"
#include "recipe/work_dir.h"

namespace timbre::recipe {

// An empty string means that the option is not set.
struct RunOptions {
  std::string corpus;
  int stage = 0;
  std::string stop_stage;
  std::string work_dir;
  std::string exp;
  std::string config;
  std::string model;
  std::string musan;
  std::string rirs;
  std::string nj;
  std::string cmd;
  std::string num_ranks;
  std::string hostfile;
  std::string threads_per_rank;
  std::string allow_pipes;
  bool force = false;
  bool dry_run = false;
  bool help = false;
  std::map<std::string, std::string> keys;  // Config keys that this recipe also takes as options.

  bool model_is_given = false;  // True if --model is on this command line, not just remembered.

  void Register(Options& options);
  // Takes "--name value" and "--name=value". Makes paths absolute, and throws for an unusable value.
  void Parse(const std::vector<std::string>& words, const fs::path& recipe_dir);

  // Fills unset options from the work directory's state files, and clears the options given as "none".
  void Recall(const std::string& recipe_name);
  // Saves the options in the state files. If the work directory has moved, also corrects the paths in its scp files.
  void Remember(const std::string& recipe_name) const;

  fs::path StateFile(const std::string& name) const { return fs::path(work_dir) / ".state" / name; }
};

}  // namespace timbre::recipe
