// The lists in data/, which start as copies of those that stage 0 prepares, and which a user may then edit.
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

// Copies what is new or changed in `from`. A copy that was edited stays until its original changes, and is then set
// aside.
void CopyLists(const ListCopyOptions& options, const std::string& from, const std::string& to);

}  // namespace timbre::recipe
