#pragma once

namespace timbre {

// Makes SIGTERM, SIGINT and SIGUSR1 set a flag instead of ending the process, so that training can save a checkpoint.
void CatchStopSignals();

bool StopWasAsked();

void ThrowIfStopWasAsked();

// Ends the process as the caught signal would have, so that a shell or a scheduler sees the cause.
[[noreturn]] void DieOfStopSignal();

}  // namespace timbre
