// Users' recordings to a data directory.
#pragma once

#include <string>
#include <vector>

#include "corpus/data_lists.h"

namespace timbre {

// From a folder of speaker folders. A folder inside a speaker's is a session.
DataLists ImportFolder(const std::string& dir);

// From a table with the columns path and speaker, and perhaps channel, start, end, session, gender and text.
// Relative paths start at `audio_dir`, or if that is empty, at the table's own folder.
DataLists ImportCsv(const std::string& rxfilename, const std::string& audio_dir, bool check_files);

// The audio files anywhere under `dir`, known by their endings or their content, as sorted relative paths. Hidden ones
// are left out.
std::vector<std::string> FindAudioFiles(const std::string& dir);

}  // namespace timbre
