#include "arch/supernet.h"

#include <set>

namespace timbre {

void SupernetOptions::Register(Options& options) {
  options.AddChoice("supernet", &kind, {"none", "darts", "fairnas"}, "Give each block all of the choices below");
  options.Add("kernel-choices", &kernels, "In a supernet", {1, 31});
  options.Add("expansion-choices", &expansions, "In a supernet; 0 skips the block", {0, 16});
}

std::vector<Branch> SupernetOptions::Branches() const {
  std::vector<Branch> branches;
  std::set<std::string> names;
  for (const int expansion : expansions) {
    for (const int kernel : kernels) {
      const Branch branch{kernel, expansion};
      if (names.insert(branch.Name()).second) branches.push_back(branch);
    }
  }
  if (branches.size() < 2) throw Error("kernel-choices and expansion-choices must give at least two choices");
  return branches;
}

}  // namespace timbre
