// Runs a command unless its work is up to date. docs/run-step.md has the rules.
#pragma once

#include <string>
#include <vector>

#include "base/options.h"

namespace timbre::recipe {

// The options of run-step.
struct StepOptions {
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::string stdout_path;
  std::string work_dir = ".";
  std::vector<std::string> launcher;
  std::vector<std::string> ignored;
  std::string resume_dir;
  std::string resume_check;
  int allowed_status = 0;
  bool force = false;
  bool earlier = false;
  bool dry_run = false;
  std::string pending_list;
  bool check = false;
  int shared_lock = -1;
  int parent = 0;
  bool stop_by_usr1 = false;

  void Register(Options& options);
};

// Returns run-step's exit status. Throws if the command fails.
int RunStep(const StepOptions& options, const std::string& name, const std::vector<std::string>& command);

}  // namespace timbre::recipe
