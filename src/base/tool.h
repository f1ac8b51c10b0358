#pragma once

#include <algorithm>
#include <array>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/options.h"

namespace timbre {

// Parses a tool's options and arguments, in Kaldi's syntax. The command line overrides --config files.
class CommandLine : public Options {
 public:
  CommandLine(std::vector<std::string> words, std::string_view usage);

  // Sets the options that were added, and returns between `fewest` and `most` arguments.
  std::vector<std::string> Parse(size_t fewest, size_t most);
  // Checks the number of arguments, for a tool whose options decide how many it takes.
  void RequireCount(const std::vector<std::string>& arguments, size_t fewest, size_t most) const;

  template <size_t Count>
  std::array<std::string, Count> Parse() {
    std::array<std::string, Count> arguments;
    std::ranges::move(Parse(Count, Count), arguments.begin());
    return arguments;
  }

  // Sets the exit status of a run without errors, for a tool that also reports its result that way.
  void SetExitStatus(int status) { exit_status_ = status; }
  int ExitStatus() const { return exit_status_; }

  // Adds --too-few-status, for a tool that may throw a InsufficientDataError.
  void AddTooFewOption();
  int TooFewStatus() const { return too_few_status_; }

 private:
  // Prints the help in the form that `request` asks for, if any, and then ends the tool.
  void HandleHelp(const Assignment& request);

  // The options that every tool has.
  struct CommonOptions {
    bool help = false;
    bool version = false;
    bool print_args = false;
    bool allow_pipes = true;
    bool overwrite = false;
    int verbose = 0;
    std::vector<std::string> config_files;
  };

  CommonOptions common_;
  std::vector<std::string> words_;
  std::string_view usage_;
  int exit_status_ = 0;
  int too_few_status_ = 1;
};

// Runs `body` as a tool's main function, and returns the exit status: 0, 1 on failure, 2 on wrong usage.
// `usage` says what the tool does, and has a "Usage:" line and an example.
int RunTool(int argc, char** argv, std::string_view usage, const std::function<void(CommandLine&)>& body);

// Adds --num-threads, with all available cores as the default.
void AddThreadsOption(Options& options, int* num_threads);

}  // namespace timbre
