#pragma once

#include <optional>

#include "base/output.h"
#include "extract/utterance.h"

namespace timbre {

// Keeps a job's embeddings in the archive NAME.partial as they come, and in NAME.journal which items they are from.
// docs/formats.md describes both. The caller holds the lock on NAME.
class Journal {
 public:
  // `job` stands for the model and the options. What another job left is discarded.
  Journal(const std::string& name, uint64_t job);
  // Removes the files if they hold nothing.
  ~Journal();

  // Whether an earlier run left more items.
  bool HasMore() const { return next_.has_value(); }
  // Takes the next of them, if it is this one.
  bool Skip(uint64_t item);
  // Discards those that were not taken.
  void Append(uint64_t item, const std::vector<Embedding>& embeddings);

  int64_t NumVectors() const { return num_vectors_; }
  void Replay(const std::function<void(const Embedding&)>& use);
  void Remove();

 private:
  struct Record {
    uint64_t item;
    int64_t vectors;
  };

  // Nothing if the next is absent, cut short or damaged.
  std::optional<Record> ReadRecord();
  void BeginWriting();

  std::string archive_name_;
  std::string journal_name_;
  std::string header_;
  std::optional<Input> old_archive_;
  std::optional<Input> old_journal_;
  std::optional<Record> next_;
  int64_t archive_bytes_ = 0;  // Of the items that were taken.
  int64_t journal_bytes_ = 0;
  int64_t num_skipped_ = 0;
  int64_t num_vectors_ = 0;
  std::unique_ptr<Output> archive_;
  std::unique_ptr<Output> journal_;
};

}  // namespace timbre
