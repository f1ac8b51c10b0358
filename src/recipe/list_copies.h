// Copies the lists that a recipe's stage 0 prepares into data/, where a user may edit them.
#pragma once

#include <string>

#include "base/options.h"

namespace timbre::recipe {

struct ListCopyOptions {
  bool allow_commands = false;
  bool dry_run = false;
  std::string pending_list;
  int shared_lock = -1;

  void Register(Options& options);
};

// Copies new and changed files. An edited copy is kept until its original changes, and is then set aside.
void CopyLists(const ListCopyOptions& options, const std::string& from, const std::string& to);

}  // namespace timbre::recipe
