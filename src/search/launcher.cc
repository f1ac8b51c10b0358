#include "search/launcher.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <thread>

#include "base/error.h"
#include "base/input.h"
#include "base/progress.h"
#include "base/text.h"

namespace timbre::search {

// The jobs inherit the lock, so those of a search that was just killed hold it until they have saved their work.
Launcher::Launcher(std::filesystem::path dir, std::string command, int threads)
    : dir_(std::move(dir)), command_(std::move(command)), threads_(threads) {
  constexpr double kTimeoutSeconds = 10;
  MakeDirectories(dir_);
  for (const Stopwatch clock; clock.Seconds() < kTimeoutSeconds;) {
    if (std::optional<Descriptor> lock = OpenLocked(dir_ / ".lock")) {
      lock_ = std::move(*lock);
      return;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
  throw Error("another search is writing {}. Wait for it, or choose another directory", Quote(dir_.string()));
}

std::string Launcher::Tool(const std::string& name) {
  return std::filesystem::read_symlink("/proc/self/exe").replace_filename(name);
}

void Launcher::CheckTrainingFlags(const std::vector<std::string>& flags) {
  try {
    Input::FromOwnCommand(AsShellLine({Tool("nnet-train"), "--version"}) + " " + AsShellLine(flags)).ReadRest();
  } catch (const Error&) {
    throw Error("nnet-train refuses the space's final. keys. Correct them");
  }
}

void Launcher::Run(const std::vector<std::string>& names) const {
  std::vector<std::string> words = {Tool("../share/timbre/utils/steps/run_trials.sh"), dir_, command_,
                                    std::to_string(threads_)};
  if (!std::filesystem::exists(words[0])) throw Error("{} is missing. Run make again", words[0]);
  words.insert(words.end(), names.begin(), names.end());
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
  const pid_t parent = getpid();
  const pid_t child = fork();
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    fcntl(lock_.get(), F_SETFD, 0);
    setenv("TIMBRE_BIN", Tool("").c_str(), 1);
    if (getppid() == parent) execv(arguments[0], arguments.data());
    _exit(1);
  }
  if (child < 0 || waitpid(child, nullptr, 0) < 0) throw Error("cannot start the trials: {}", SystemErrorText());
}

}  // namespace timbre::search
