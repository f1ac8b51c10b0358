#pragma once

#include <optional>

#include "base/output.h"
#include "extract/utterance.h"

namespace timbre {

// Lets an interrupted extraction resume. Appends embeddings to the archive NAME.partial, and their items' identities to
// NAME.journal. docs/formats.md describes both files. The caller holds the lock on NAME.
class Journal {
 public:
  // `job` is a hash of the model and the options. Files left by a job with another hash are discarded.
  Journal(const std::string& name, uint64_t job);
  // Removes the files if they hold nothing.
  ~Journal();

  // Whether an earlier run left more items.
  bool HasMore() const { return next_.has_value(); }
  // If `item` is the earlier run's next item, keeps its stored embeddings and returns true.
  bool Skip(uint64_t item);
  // The first call discards the earlier run's items that Skip has not kept.
  void Append(uint64_t item, const std::vector<Embedding>& embeddings);

  int64_t NumVectors() const { return num_vectors_; }
  void Replay(const std::function<void(const Embedding&)>& use);
  void Remove();

 private:
  struct Record {
    uint64_t item;
    int64_t vectors;
  };

  // Returns nothing if the next record is absent, cut short or damaged.
  std::optional<Record> ReadRecord();
  void BeginWriting();

  std::string archive_name_;
  std::string journal_name_;
  std::string header_;
  std::optional<Input> old_archive_;
  std::optional<Input> old_journal_;
  std::optional<Record> next_;
  int64_t archive_bytes_ = 0;  // Up to the end of the last item that Skip kept.
  int64_t journal_bytes_ = 0;
  int64_t num_skipped_ = 0;
  int64_t num_vectors_ = 0;
  std::unique_ptr<Output> archive_;
  std::unique_ptr<Output> journal_;
};

}  // namespace timbre
