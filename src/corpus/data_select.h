// Subsets, filters, splits and combines data directories.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/options.h"
#include "corpus/data_lists.h"

namespace timbre {

// The limits apply in this order. 0 is no limit.
struct SubsetOptions {
  std::string utterance_list;
  std::string speaker_list;
  int64_t num_speakers = 0;
  int64_t per_speaker = 0;
  int64_t num_utterances = 0;
  int64_t spread = 0;
  int64_t seed = 0;

  void Register(Options& options);
};
DataLists Subset(DataLists data, const SubsetOptions& options);

// Picks at most `count` of the keys, at even intervals.
KeyList PickEvenly(const KeyList& keys, int64_t count);

// The utterances of `whole` that `part` lacks.
DataLists Complement(DataLists whole, const DataLists& part);

struct FilterOptions {
  double min_seconds = 0;
  double max_seconds = 0;
  int64_t min_per_speaker = 1;

  void Register(Options& options);
};
// Drops utterances by duration, and then the speakers who have too few left.
DataLists Filter(DataLists data, const FilterOptions& options);

// Writes `dir`/1 to `dir`/`count`, of about equal duration. Unless `per_utterance`, each speaker is in one part.
void WriteSplit(DataLists data, int count, bool per_utterance, const std::string& dir);

// Merges data directories. A key in several must have one value. An scp or segments file that some lack is left out.
DataLists Combine(const std::vector<std::string>& dirs);

// Writes the subset of the directory `from`, and the other utterances if `rest_dir` is not empty.
void WriteSubset(const SubsetOptions& options, const std::string& from, const std::string& to,
                 const std::string& rest_dir);

}  // namespace timbre
