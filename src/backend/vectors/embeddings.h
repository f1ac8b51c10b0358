// Tables of embeddings in memory, their grouping by speaker, and their means.
#pragma once

#include <string>
#include <vector>

#include "corpus/trials.h"
#include "table/job.h"
#include "table/matrix.h"

namespace timbre {

// The size to give KeepFreedMemory. Rows are visited in random order, which huge pages make much faster.
inline constexpr int64_t kUsualTableBytes = int64_t{512} << 20;

// Checks that all vectors have the dimension of the first.
class SameDimension {
 public:
  void Check(const std::string& name, int64_t dim);

 private:
  std::string first_name_;
  int64_t dim_ = 0;
};
void RequireSameDimension(const std::string& name, int64_t dim, const std::string& other_name, int64_t other_dim);

struct VectorSum {
  std::vector<double> sums;
  int32_t count = 0;

  void Add(std::span<const float> values);
  Vector Mean() const;
};

// Returns text for a message, such as: 3 of the utterances, first "a", "b", "c".
std::string CountAndFirst(const std::vector<std::string>& keys, std::string_view what);

struct Embeddings {
  KeyIndex keys;
  Matrix rows;
  std::optional<Origin> origin;

  static Embeddings Read(const std::string& rspecifier, const JobOptions& options = {});
  // Reads only the `wanted` keys, in their order. Throws if a key is missing, with `whose` to name the keys' source.
  static Embeddings ReadWanted(const std::string& rspecifier, KeyIndex wanted, std::string_view whose);
};

// Reads a list of "key value" lines, named as a file or as "ark:FILE".
Script ReadList(const std::string& name);
// Returns the number that `list` holds for `key`. Throws if there is none.
double NumberOf(const Script& list, std::string_view key);

// Speakers, or any other classes, each with the indices of its rows in an Embeddings table.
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

// Returns one row per group.
Matrix GroupMeans(const Matrix& rows, const Groups& groups);
Vector MeanOfRows(const Matrix& rows);

// These two functions stream the table, and keep only running sums in memory.
Vector MeanOfTable(const std::string& rspecifier, const JobOptions& options);
// Writes each speaker's mean, and unless `counts_wspecifier` is empty, the number of vectors in each mean.
void WriteSpeakerMeans(const Script& spk2utt, const std::string& rspecifier, const std::string& wspecifier,
                       const std::string& counts_wspecifier, const JobOptions& options);

}  // namespace timbre
