#pragma once

#include <span>

#include "engine/program.h"

namespace timbre::engine {

// The most threads that the utterance whose views are set in `space` has work for.
int UsefulThreads(const Program& program, const Workspace& space);

// Runs one utterance on a thread for each workspace, this thread included, with the bits that one thread gives. The
// views of the first workspace must be set, and it then holds the output.
void RunInTeam(const Program& program, std::span<Workspace* const> spaces);

}  // namespace timbre::engine
