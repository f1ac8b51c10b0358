// Tables of vectors in memory, and the lists that say whose they are.
#pragma once

#include <string>
#include <vector>

#include "corpus/trials.h"
#include "table/job.h"
#include "table/matrix.h"

namespace timbre {

// For KeepFreedMemory: rows are visited in any order, which huge pages make much faster.
inline constexpr int64_t kUsualTableBytes = int64_t{512} << 20;

// Holds all vectors that pass through it to the dimension of the first.
class SameDimension {
 public:
  void Check(const std::string& name, int64_t dim);

 private:
  std::string first_name_;
  int64_t dim_ = 0;
};

// "3 of `what`, first "a", "b", "c"", for a message.
std::string CountAndFirst(const std::vector<std::string>& keys, std::string_view what);

struct Embeddings {
  KeyIndex keys;
  Matrix rows;
  std::optional<Origin> origin;

  static Embeddings Read(const std::string& rspecifier, const JobOptions& options = {});
  // Only `wanted`, in their order. Throws if one is missing; `whose` says where they come from.
  static Embeddings ReadWanted(const std::string& rspecifier, KeyIndex wanted, std::string_view whose);
};

// A list of "key value" lines, named as a file or as "ark:FILE".
Script ReadList(const std::string& name);
// The number that `list` gives `key`; throws if there is none.
double NumberOf(const Script& list, std::string_view key);

// Speakers, or any other classes, with the numbers of their rows in some Embeddings.
struct Groups {
  KeyIndex names;
  std::vector<std::vector<int64_t>> members;

  void Add(std::string_view name, int64_t row);
  int64_t Size() const { return std::ssize(members); }

  // Throws if a key has no line.
  static Groups FromUtt2Spk(const Script& utt2spk, const KeyIndex& keys);
  // Throws if a listed utterance is not among `keys`, unless bad items are to be skipped.
  static Groups FromSpk2Utt(const Script& spk2utt, const KeyIndex& keys, const JobOptions& options = {});
};

// A row for each group.
Matrix GroupMeans(const Matrix& rows, const Groups& groups);
Vector MeanOfRows(const Matrix& rows);

// These two hold only the sums.
Vector MeanOfTable(const std::string& rspecifier, const JobOptions& options);
// Writes each speaker's mean, and if `counts_wspecifier` is not empty, of how many vectors it is.
void WriteSpeakerMeans(const Script& spk2utt, const std::string& rspecifier, const std::string& wspecifier,
                       const std::string& counts_wspecifier, const JobOptions& options);

}  // namespace timbre
