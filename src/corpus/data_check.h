// Whether the lists of a data directory agree with one another.
#pragma once

#include <string>

#include "corpus/data_lists.h"

namespace timbre {

// Throws at the first fault, naming its file and line. What only Kaldi would refuse gets a warning.
void ValidateLists(const DataLists& data);

// Reads and validates.
DataLists ReadValidLists(const std::string& dir);

// The same, and also compares spk2utt with utt2spk. With `check_files`, the files that the scp lists name must exist.
void ValidateDataDir(const std::string& dir, bool check_files);

// Sorts the lists, and drops repeated lines and whatever lacks audio, features or a speaker.
void FixDataDir(const std::string& dir);

}  // namespace timbre
