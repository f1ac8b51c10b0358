#include "base/log.h"

#include <atomic>
#include <iostream>
#include <mutex>
#include <set>
#include <utility>

namespace timbre {

namespace {

constexpr std::string_view kEraseLine = "\r\033[K";

struct LogState {
  std::mutex mutex;
  std::string program = "timbre";
  std::string status_line;
  std::function<void(std::string_view, std::string_view)> sink;
  std::set<std::string> mentioned;
  std::atomic<int> verbosity = 0;
};

LogState& State() {
  static LogState state;
  return state;
}

}  // namespace

void SetProgramName(std::string name) {
  const std::scoped_lock lock(State().mutex);
  State().program = std::move(name);
}

std::string ProgramName() {
  const std::scoped_lock lock(State().mutex);
  return State().program;
}

void SetVerbosity(int level) { State().verbosity = level; }
int Verbosity() { return State().verbosity; }

void WriteLog(std::string_view level, std::string_view message) {
  LogState& state = State();
  const std::scoped_lock lock(state.mutex);
  if (state.sink) return state.sink(level, message);
  std::cerr << Format("{}{}: {}: {}\n{}", state.status_line.empty() ? "" : kEraseLine, state.program, level, message,
                      state.status_line);
}

void SetLogSink(std::function<void(std::string_view, std::string_view)> sink) {
  const std::scoped_lock lock(State().mutex);
  State().sink = std::move(sink);
}

bool FirstMention(const std::string& topic) {
  const std::scoped_lock lock(State().mutex);
  return State().mentioned.insert(topic).second;
}

void SetStatusLine(std::string text) {
  LogState& state = State();
  const std::scoped_lock lock(state.mutex);
  if (state.sink || (text.empty() && state.status_line.empty())) return;
  state.status_line = std::move(text);
  std::cerr << Format("{}{}", kEraseLine, state.status_line);
}

}  // namespace timbre
