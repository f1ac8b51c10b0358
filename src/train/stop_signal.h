#pragma once

namespace timbre {

// From now on, SIGTERM and SIGINT are noted instead of ending the process.
void CatchStopSignals();

bool StopWasAsked();

// Throws if one has come.
void ThrowIfStopWasAsked();

// Ends the process as that signal would have, so that a shell or a scheduler sees the cause.
[[noreturn]] void DieOfStopSignal();

}  // namespace timbre
