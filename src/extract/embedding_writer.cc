#include "extract/embedding_writer.h"

#include <set>

#include "backend/vectors/cosine.h"
#include "base/log.h"

namespace timbre {

void EmbeddingWriterOptions::Register(Options& options) {
  options.Add("normalize-length", &normalize_length, "Scale each embedding, and each speaker's mean, to length 1");
  options.Add("utt2spk", &utt2spk, "List of each utterance's speaker, for --speaker-vectors");
  options.Add("speaker-vectors", &speaker_wspecifier, "Wspecifier for the mean of each speaker's embeddings");
}

EmbeddingWriter::EmbeddingWriter(const std::string& wspecifier, const EmbeddingWriterOptions& options)
    : normalize_length_(options.normalize_length) {
  if (options.utt2spk.empty() != options.speaker_wspecifier.empty())
    throw UsageError("--utt2spk and --speaker-vectors need each other");
  if (NpyWriter::IsSpecifier(wspecifier)) {
    npy_ = std::make_unique<NpyWriter>(wspecifier);
  } else {
    table_ = std::make_unique<TableWriter>(wspecifier);
  }
  if (options.utt2spk.empty()) return;
  speakers_ = std::make_unique<Script>(options.utt2spk);
  for (const ScriptLine& line : speakers_->Lines()) {
    if (Split(line.value).size() > 1)
      throw Error("{}: --utt2spk takes one speaker on each line", speakers_->Where(line));
  }
  means_ = std::make_unique<EmbeddingWriter>(options.speaker_wspecifier, EmbeddingWriterOptions{normalize_length_});
}

void EmbeddingWriter::RequireSpeaker(const std::string& key) const {
  if (speakers_ && !speakers_->Has(key)) throw Error("{} gives it no speaker", Quote(speakers_->Name()));
}

void EmbeddingWriter::Expect(int64_t count) {
  if (npy_) npy_->Expect(count);
}

void EmbeddingWriter::Write(const Embedding& embedding) {
  const Vector values = normalize_length_
                            ? WithContext(Quote(embedding.key), [&] { return UnitLength(embedding.values); })
                            : embedding.values;
  npy_ ? npy_->Write(embedding.key, values) : table_->Write(embedding.key, values);
  if (!speakers_) return;
  WithContext(Quote(embedding.key), [&] { RequireSpeaker(embedding.key); });
  sums_[std::string(speakers_->Find(embedding.key)->value)].Add(values);
}

void EmbeddingWriter::WarnOfSpeakersWithoutVector() const {
  std::set<std::string_view> absent;
  for (const ScriptLine& line : speakers_->Lines()) {
    if (!sums_.contains(std::string(line.value))) absent.insert(line.value);
  }
  if (absent.empty()) return;
  Warn("no utterance was embedded for {} of the speakers in {}, so they get no vector. The first is {}", absent.size(),
       Quote(speakers_->Name()), Quote(*absent.begin()));
}

void EmbeddingWriter::Commit(const Origin& origin) {
  if (means_) {
    WarnOfSpeakersWithoutVector();
    means_->Expect(std::ssize(sums_));
    for (const auto& [speaker, sum] : sums_) means_->Write({speaker, sum.Mean()});
    means_->Commit(origin);
  }
  npy_ ? npy_->Commit() : table_->Commit(origin);
}

}  // namespace timbre
