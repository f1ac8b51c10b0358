#include "recipe/guarded_command.h"

#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <fstream>
#include <iostream>
#include <optional>
#include <tuple>

#include "base/file.h"
#include "base/file_report.h"
#include "base/log.h"
#include "base/text.h"

namespace timbre::recipe {

namespace {

constexpr int kSignalStatusBase = 128;

template <class Result>
Result Checked(Result result) {
  if (result < 0) throw Error("cannot start the command: {}", SystemErrorText());
  return result;
}

struct Pipe {
  Descriptor from;
  Descriptor to;

  static Pipe Plain() {
    std::array<int, 2> ends{};
    Checked(pipe2(ends.data(), O_CLOEXEC));
    return {Descriptor(ends[0]), Descriptor(ends[1])};
  }

  // Makes a pseudo-terminal if our standard error is a terminal, so that tools still draw progress bars.
  static Pipe LikeStandardError() {
    winsize size{};
    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0) return Plain();
    termios raw{};
    cfmakeraw(&raw);
    std::array<int, 2> ends{};
    Checked(openpty(ends.data(), &ends[1], nullptr, &raw, &size));
    for (const int end : ends) fcntl(end, F_SETFD, FD_CLOEXEC);
    return {Descriptor(ends[0]), Descriptor(ends[1])};
  }
};

// A child process that kills the command's process group when its pipe from this process closes.
class Watchdog {
 public:
  Watchdog() : pid_(Checked(fork())) {
    setpgid(pid_, 0);
    if (pid_ != 0) return;
    pipe_.to = Descriptor();
    pid_t group = 0;
    while (read(pipe_.from.get(), &group, sizeof group) > 0) continue;
    if (group > 0) kill(-group, SIGKILL);
    _exit(0);
  }
  ~Watchdog() {
    pipe_.to = Descriptor();
    waitpid(pid_, nullptr, 0);
  }

  // Called in the command's process. That process leads the group, so that a program such as timeout stays in it.
  void Enter() const {
    setpgid(0, 0);
    const pid_t self = getpid();
    std::ignore = write(pipe_.to.get(), &self, sizeof self);
  }

 private:
  Pipe pipe_ = Pipe::Plain();
  pid_t pid_;
};

// Blocks SIGTERM, SIGCHLD and SIGINT during its lifetime, and delivers them through a file descriptor.
class BlockedSignals {
 public:
  BlockedSignals() {
    sigset_t held{};
    sigemptyset(&held);
    sigaddset(&held, SIGTERM);
    sigaddset(&held, SIGCHLD);
    // A shell's background job ignores Ctrl-C.
    if (struct sigaction action{}; sigaction(SIGINT, nullptr, &action) == 0 && action.sa_handler != SIG_IGN)
      sigaddset(&held, SIGINT);
    sigprocmask(SIG_BLOCK, &held, &before_);
    file_ = Descriptor(Checked(signalfd(-1, &held, SFD_CLOEXEC)));
  }
  ~BlockedSignals() { Release(); }

  int File() const { return file_.get(); }
  int Next() const {
    signalfd_siginfo info{};
    return read(File(), &info, sizeof info) > 0 ? static_cast<int>(info.ssi_signo) : SIGCHLD;
  }
  void Release() const { sigprocmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
  Descriptor file_;
};

// Copies a command's messages to our standard error, and to a log, which leaves out the progress bars.
class StderrRelay {
 public:
  StderrRelay(Descriptor from, const std::string& log_path) : from_(std::move(from)), log_(log_path, std::ios::app) {}
  ~StderrRelay() { log_ << line_; }

  // Returns a negative number once all writers have closed the pipe.
  int File() const { return from_.get(); }

  void CopySome() {
    std::array<char, 4096> bytes{};
    const ssize_t count = read(File(), bytes.data(), bytes.size());
    if (count <= 0) from_ = Descriptor();
    const std::string_view text(bytes.data(), std::max<ssize_t>(count, 0));
    std::cerr << text;
    for (const char letter : text) {
      line_ += letter;
      if (letter == '\n') log_ << line_ << std::flush;
      if (letter == '\n' || line_.ends_with("\r\033[K")) line_.clear();
    }
  }

 private:
  Descriptor from_;
  std::ofstream log_;
  std::string line_;
};

[[noreturn]] void ExecCommand(const GuardedCommand& command, int messages) {
  dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  if (messages >= 0) dup2(messages, STDERR_FILENO);
  if (!command.stdout_path.empty()) dup2(open(command.stdout_path.c_str(), O_WRONLY | O_CLOEXEC), STDOUT_FILENO);
  if (!command.reports_dir.empty()) setenv(kFileReportsVariable, command.reports_dir.c_str(), 1);
  std::vector<std::string> words = command.words;
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
  execvp(arguments[0], arguments.data());
  WriteLog("ERROR", Format("cannot run {}: {}", Quote(words[0]), SystemErrorText()));
  _exit(1);
}

}  // namespace

int GuardedCommand::Run() const {
  std::optional<int> status;
  int stop_signal = 0;
  {
    const BlockedSignals signals;
    Watchdog watchdog;
    Pipe messages = log_path.empty() ? Pipe() : Pipe::LikeStandardError();
    const pid_t child = Checked(fork());
    setpgid(child, 0);
    if (child == 0) {
      watchdog.Enter();
      signals.Release();
      ExecCommand(*this, messages.to.get());
    }
    messages.to = Descriptor();
    StderrRelay relay(std::move(messages.from), log_path);
    while (true) {
      // After a stop signal, a script may exit before the tool that it started has saved its work.
      const bool waits = !status || (stop_signal != 0 && relay.File() >= 0);
      std::array<pollfd, 2> files = {{{signals.File(), POLLIN, 0}, {relay.File(), POLLIN, 0}}};
      if (poll(files.data(), files.size(), waits ? -1 : 0) == 0) break;
      if (files[1].revents != 0) relay.CopySome();
      if (files[0].revents == 0) continue;
      const int signal = signals.Next();
      if (signal == SIGCHLD) {
        if (int result = 0; !status && waitpid(child, &result, WNOHANG) == child)
          status = WIFSIGNALED(result) ? kSignalStatusBase + WTERMSIG(result) : WEXITSTATUS(result);
      } else if (stop_signal == 0) {
        stop_signal = signal;
        stops_by_usr1 ? kill(child, SIGUSR1) : kill(-child, SIGTERM);
      } else if (signal == SIGINT) {
        break;
      }
    }
  }
  if (stop_signal != 0) std::raise(stop_signal);
  return status.value_or(kSignalStatusBase + stop_signal);
}

void DieWithParent(int parent) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) throw Error("the process {} did not start this one, or has ended", parent);
}

}  // namespace timbre::recipe
