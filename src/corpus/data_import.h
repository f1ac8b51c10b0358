// Makes the lists of a data directory from a folder of recordings or from a CSV file.
#pragma once

#include <string>
#include <vector>

#include "corpus/data_lists.h"

namespace timbre {

// `dir` holds one folder for each speaker. A folder inside a speaker's is a session.
DataLists ImportFolder(const std::string& dir);

// The file has the columns path and speaker, and perhaps channel, start, end, session, gender and text. Relative paths
// start at `audio_dir`, or if that is empty, at the file's own folder.
DataLists ImportCsv(const std::string& rxfilename, const std::string& audio_dir, bool check_files);

// The sorted relative paths of the audio files under `dir`, known by extension or content. Hidden files are skipped.
std::vector<std::string> FindAudioFiles(const std::string& dir);

}  // namespace timbre
