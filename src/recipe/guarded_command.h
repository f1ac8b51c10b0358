// Runs a command whose processes cannot outlive this process, even if this process is killed.
#pragma once

#include <string>
#include <vector>

namespace timbre::recipe {

struct GuardedCommand {
  std::vector<std::string> words;
  std::string stdout_path;  // Empty for our own standard output.
  std::string log_path;     // Standard error is appended here too; may be empty.
  std::string reports_dir;  // The value of TIMBRE_FILE_REPORTS; if empty, the variable is inherited.
  // SIGTERM and SIGINT are forwarded to the process group as SIGTERM, or if this is set, to its leader as SIGUSR1.
  bool stops_by_usr1 = false;

  // Returns the exit status, or 128 plus the signal that ended the command. If this process is asked to stop, it waits
  // for the command to save its work, and then dies of that signal.
  int Run() const;
};

// Has the kernel kill this process when its parent dies. Throws if the parent is not `parent`.
void DieWithParent(int parent);

}  // namespace timbre::recipe
