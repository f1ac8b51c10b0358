#include "train/run/stop_signal.h"

#include <atomic>
#include <csignal>
#include <cstdlib>

#include "base/error.h"

namespace timbre {

namespace {

std::atomic<int> caught = 0;

}  // namespace

void CatchStopSignals() {
  for (const int signal : {SIGTERM, SIGINT, SIGUSR1}) std::signal(signal, [](int number) { caught = number; });
}

bool StopWasAsked() { return caught != 0; }

void ThrowIfStopWasAsked() {
  if (StopWasAsked()) throw Error("stopped by a signal");
}

void DieOfStopSignal() {
  std::signal(caught, SIG_DFL);
  std::raise(caught);
  std::_Exit(128 + caught);
}

}  // namespace timbre
