// Each parser that Timbre has of its own, as a function of bytes. libFuzzer and the quick tests share them.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace timbre {

// It may accept its bytes or refuse them with an Error. Anything else is a fault. It writes in the current directory.
struct FuzzTarget {
  void (*parse)(std::string_view bytes);
  // Good inputs to start from. `root` is the source tree.
  std::vector<std::string> (*seeds)(const std::string& root);
};

// From the first call on, no command can be run and nothing is fetched.
const std::map<std::string, FuzzTarget>& FuzzTargets();

// For the rest of the process, no input can start a command or a download, and notices are off.
void ConfineFuzzing();

// Whether the target accepts the bytes.
bool Accepts(const FuzzTarget& target, std::string_view bytes);

}  // namespace timbre
