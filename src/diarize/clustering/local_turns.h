// Diarization from the turns of local speakers: where to cut windows, and how their clusters name the turns.
#pragma once

#include "corpus/rttm.h"

namespace timbre {

// In all of these, a local turn's `speaker` is the name of its track, and the turns are in order of their start.

// The parts of the turns in which nobody else talks, in order of time.
std::vector<Turn> SoloParts(const std::vector<Turn>& local_turns);

// For each window, a number for the track that talks at its middle; -1 if there is none.
std::vector<int> TracksOfWindows(const std::vector<Turn>& local_turns, const std::vector<TimeSpan>& windows);

// Gives each turn the cluster of its own windows, and splits it where these differ. A turn with no window goes with the
// nearest of its track. People who talk at once get different clusters. The result is named by `names`, and may
// overlap.
std::vector<Turn> LabelLocalTurns(const std::vector<Turn>& local_turns, const std::vector<TimeSpan>& windows,
                                  const std::vector<int>& labels, const std::vector<std::string>& names);

// One speaker at a time: whoever has the floor keeps it until their turn ends.
std::vector<Turn> WithoutOverlaps(const std::vector<Turn>& turns);

}  // namespace timbre
