#include "base/tool.h"

#include <csignal>
#include <filesystem>
#include <iostream>
#include <new>

#include "base/config_file.h"
#include "base/cpu.h"
#include "base/log.h"
#include "base/manual.h"
#include "base/output.h"
#include "base/pipes.h"

namespace timbre {

namespace {

// Thrown for --help and --version, which print and do nothing else.
struct EarlyExit : std::exception {};

[[noreturn]] void PrintAndExit(const std::string& text) {
  WriteWholeFile("-", text);
  throw EarlyExit();
}

// Turns a closed pipe and a file-size limit into failed writes. SIG_IGN would be inherited by child processes.
void SurviveWriteSignals() {
  for (const int signal : {SIGPIPE, SIGXFSZ}) std::signal(signal, [](int) {});
}

}  // namespace

CommandLine::CommandLine(std::vector<std::string> words, std::string_view usage)
    : words_(std::move(words)), usage_(usage) {}

std::vector<std::string> CommandLine::Parse(size_t fewest, size_t most) {
  auto& [help, version, print_args, allow_pipes, overwrite, verbose, config_files] = common_;
  allow_pipes = PipesAllowed();
  AddRepeated("config", &config_files, "File of options, one a line; may be repeated");
  Add("verbose", &verbose, "Below 0, only warnings and errors; above 0, a line for each item");
  Add("print-args", &print_args, "Log the command line");
  Add("allow-pipes", &allow_pipes, "Run commands that stand in place of files; false for a stranger's lists");
  Add("overwrite", &overwrite, "Replace an output even if it is also an input, or is not what this tool writes");
  Add("help", &help, "Print this text; --help=man prints a man page, and --help=bash completion for that shell");
  Add("version", &version, "Check the other options, and print the version");

  std::vector<std::string> arguments;
  std::vector<Assignment> given;
  bool options_ended = false;
  for (const std::string& word : words_) {
    if (options_ended || !(word.starts_with("--") || word == "-h")) {
      arguments.push_back(word);
    } else if (word == "--") {
      options_ended = true;
    } else {
      given.push_back(ParseAssignment(word == "-h" ? "--help" : word));
    }
  }
  for (const Assignment& option : given) {
    if (option.name == "help") HandleHelp(option);
    if (option.name == "config") Set(option);
  }

  GuardAgainstOverwriting(true);  // Config files are inputs too.
  for (const std::string& file : std::vector(config_files)) {
    for (const Assignment& option : ReadConfigFile(file)) {
      if (option.name == "config")
        throw UsageError("{}: a config file names another with \"include = FILE\"", option.where);
      Set(option);
    }
  }
  for (const Assignment& option : given) Set(option);
  if (version) PrintAndExit("Timbre " TIMBRE_VERSION "\n");
  SetVerbosity(verbose);
  if (!allow_pipes) ForbidPipes();
  GuardAgainstOverwriting(!overwrite);
  if (print_args) Log("arguments: {}", Join(words_, " "));

  RequireCount(arguments, fewest, most);
  return arguments;
}

void CommandLine::RequireCount(const std::vector<std::string>& arguments, size_t fewest, size_t most) const {
  if (arguments.size() >= fewest && arguments.size() <= most) return;
  std::cerr << Trim(usage_) << "\n\n";
  const bool too_few = arguments.size() < fewest;
  for (const std::string& word : arguments) {
    if (!too_few && (word == "true" || word == "false"))
      throw UsageError("{0} stands alone. Join it to its option, as in --name={0}", word);
  }
  throw UsageError("expected {}{} arguments, but got {}. --help lists the options",
                   fewest == most ? ""
                   : too_few      ? "at least "
                                  : "at most ",
                   too_few ? fewest : most, arguments.size());
}

void CommandLine::AddTooFewOption() {
  Add("too-few-status", &too_few_status_, "Exit status if the data are too few or too alike for the method", {1, 125});
}

void CommandLine::HandleHelp(const Assignment& request) {
  if (request.value == "man") PrintAndExit(ManPage(ProgramName(), TIMBRE_VERSION, usage_, *this));
  if (request.value == "bash") PrintAndExit(BashCompletion(ProgramName(), *this));
  Set(request);
  if (common_.help) PrintAndExit(HelpText(usage_, *this));
}

int RunTool(int argc, char** argv, std::string_view usage, const std::function<void(CommandLine&)>& body) {
  SetProgramName(std::filesystem::path(argv[0]).filename());
  SurviveWriteSignals();
  CommandLine line({argv + 1, argv + argc}, usage);
  try {
    body(line);
    return line.ExitStatus();
  } catch (const EarlyExit&) {
    return 0;
  } catch (const UsageError& error) {
    WriteLog("ERROR", error.what());
    return 2;
  } catch (const InsufficientDataError& error) {
    WriteLog(line.TooFewStatus() == 1 ? "ERROR" : "WARNING", error.what());
    return line.TooFewStatus();
  } catch (const std::bad_alloc&) {
    WriteLog("ERROR", "out of memory. Use smaller batches, fewer threads or shorter segments");
  } catch (const std::exception& error) {
    WriteLog("ERROR", error.what());
  }
  return 1;
}

void AddThreadsOption(Options& options, int* num_threads) {
  *num_threads = AvailableCores();
  options.Add("num-threads", num_threads, "Threads to compute on", {1, 1024});
}

}  // namespace timbre
