// Validates and repairs the lists of a data directory.
#pragma once

#include <string>

#include "corpus/data_lists.h"

namespace timbre {

// Throws at the first fault, naming its file and line. A fault that only Kaldi would refuse gets a warning.
void ValidateLists(const DataLists& data);

DataLists ReadValidLists(const std::string& dir);

// Validates the lists and compares spk2utt with utt2spk. With `check_files`, the files in scp lists must exist.
void ValidateDataDir(const std::string& dir, bool check_files);

// Sorts the lists, and drops repeated lines and whatever lacks audio, features or a speaker.
void FixDataDir(const std::string& dir);

}  // namespace timbre
