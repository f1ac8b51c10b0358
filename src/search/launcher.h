#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/file.h"

namespace timbre::search {

// Holds a search's directory, and runs its trials as the jobs of a recipe's launcher.
class Launcher {
 public:
  // Throws if another search writes `dir`.
  Launcher(std::filesystem::path dir, std::string command, int threads);

  // A tool of this build.
  static std::string Tool(const std::string& name);
  // Throws if nnet-train does not take them.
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
