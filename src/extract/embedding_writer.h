#pragma once

#include <map>

#include "backend/vectors/embeddings.h"
#include "extract/utterance.h"
#include "table/npy_writer.h"
#include "table/writer.h"

namespace timbre {

struct EmbeddingWriterOptions {
  bool normalize_length = false;
  std::string utt2spk;
  std::string speaker_wspecifier;

  void Register(Options& options);
};

// Writes embeddings to a table or to "npy:FILE,KEYS", and optionally each speaker's mean to a second output.
class EmbeddingWriter {
 public:
  EmbeddingWriter(const std::string& wspecifier, const EmbeddingWriterOptions& options);

  // The file that the embeddings go to; empty for a pipe.
  std::string File() const { return npy_ ? npy_->File() : table_->ArchiveFile(); }
  // Throws if means are wanted and the utterance has no speaker. Thread-safe.
  void RequireSpeaker(const std::string& key) const;

  // Announces the number of embeddings. Must come before Write if File() is not empty.
  void Expect(int64_t count);
  void Write(const Embedding& embedding);
  void Commit(const Origin& origin);

 private:
  void WarnOfSpeakersWithoutVector() const;

  bool normalize_length_;
  std::unique_ptr<TableWriter> table_;
  std::unique_ptr<NpyWriter> npy_;
  std::unique_ptr<Script> speakers_;
  std::unique_ptr<EmbeddingWriter> means_;
  std::map<std::string, VectorSum> sums_;  // By speaker.
};

}  // namespace timbre
