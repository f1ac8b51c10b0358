// Runs a command so that nothing of it outlives this process, even if that is killed.
#pragma once

#include <string>
#include <vector>

namespace timbre::recipe {

struct GuardedCommand {
  std::vector<std::string> words;
  std::string stdout_path;  // Empty for our own standard output.
  std::string log_path;     // Standard error is appended here too; may be empty.
  std::string reports_dir;  // For TIMBRE_FILE_REPORTS; empty leaves that as it is.
  // SIGTERM and SIGINT reach all of the command's processes as SIGTERM. With this, only the first gets it, as SIGUSR1.
  bool stops_by_usr1 = false;

  // Returns the exit status, or 128 plus the signal that ended the command. If this process is asked to stop, it waits
  // for the command to save its work, and then dies of that signal.
  int Run() const;
};

// From now on this process is killed when its parent dies, which must be `parent`.
void DieWithParent(int parent);

}  // namespace timbre::recipe
