#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/file.h"

namespace timbre::search {

// Locks a search's directory, and runs its trials as the jobs of a recipe's launcher, such as run_slurm.sh.
class Launcher {
 public:
  // Throws if another search writes `dir`.
  Launcher(std::filesystem::path dir, std::string command, int threads);

  // The path of a tool that lies beside the running program.
  static std::string Tool(const std::string& name);
  static void CheckTrainingFlags(const std::vector<std::string>& flags);

  // Runs train.sh in each of these folders of the directory, and waits. The jobs stop if this process dies.
  void Run(const std::vector<std::string>& names) const;

 private:
  std::filesystem::path dir_;
  std::string command_;
  int threads_;
  Descriptor lock_;
};

}  // namespace timbre::search
