#pragma once

#include <string>

namespace timbre {

// Writes a small, fixed corpus of synthetic voices, laid out as VoxCeleb 1 and 2, with the O, E and H trial lists.
void WriteStandInCorpus(const std::string& dir);

}  // namespace timbre
