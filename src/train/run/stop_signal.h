#pragma once

namespace timbre {

// From now on, SIGTERM, SIGINT and SIGUSR1 are noted instead of ending the process.
void CatchStopSignals();

bool StopWasAsked();

// Throws if one has come.
void ThrowIfStopWasAsked();

// Ends the process as that signal would have, so that a shell or a scheduler sees the cause.
[[noreturn]] void DieOfStopSignal();

}  // namespace timbre
