#include "extract/journal.h"

#include <filesystem>
#include <sstream>

#include "base/log.h"
#include "base/random.h"
#include "table/reader.h"

namespace timbre {

namespace {

constexpr std::string_view kFormat = "timbre-journal 1";

uint64_t Checksum(const Embedding& embedding, uint64_t before) {
  return StableHash(BytesOf(embedding.values), StableHash(embedding.key, before));
}

Embedding ReadEmbedding(Input& archive) {
  const std::optional<std::string> key = ReadArchiveKey(archive);
  if (!key) throw Error("{} is cut short. Run again", Quote(archive.Name()));
  return {*key, Codec<Vector>::Read(archive)};
}

// Returns an empty string unless a whole line follows.
std::string ReadLine(Input& input) {
  constexpr size_t kLongest = 100;
  const std::string_view text = input.Peek(kLongest);
  std::string line(text.substr(0, text.find('\n') + 1));
  input.Skip(line.size());
  return line;
}

}  // namespace

Journal::Journal(const std::string& name, uint64_t job)
    : archive_name_(name + ".partial"), journal_name_(name + ".journal"), header_(Format("{} {:x}\n", kFormat, job)) {
  if (!std::filesystem::is_regular_file(journal_name_) || !std::filesystem::is_regular_file(archive_name_)) return;
  old_journal_ = Input::OpenFile(journal_name_);
  if (ReadLine(*old_journal_) != header_) {
    Warn("{} is from another model or other options, so the job starts over", archive_name_);
    return;
  }
  journal_bytes_ = old_journal_->Tell();
  old_archive_ = Input::OpenFile(archive_name_);
  next_ = ReadRecord();
}

Journal::~Journal() {
  if (archive_ && num_vectors_ == 0) Remove();
}

std::optional<Journal::Record> Journal::ReadRecord() {
  Record record{};
  uint64_t checksum = 0;
  if (!(std::istringstream(ReadLine(*old_journal_)) >> std::hex >> record.item >> record.vectors >> checksum))
    return std::nullopt;
  try {
    uint64_t found = record.item;
    for (int64_t i = 0; i < record.vectors; ++i) found = Checksum(ReadEmbedding(*old_archive_), found);
    return found == checksum && record.item != 0 ? std::optional(record) : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

bool Journal::Skip(uint64_t item) {
  if (!next_ || next_->item != item) return false;
  ++num_skipped_;
  num_vectors_ += next_->vectors;
  archive_bytes_ = old_archive_->Tell();
  journal_bytes_ = old_journal_->Tell();
  next_ = ReadRecord();
  return true;
}

void Journal::BeginWriting() {
  if (archive_) return;
  if (num_skipped_ > 0) Log("going on after the {} items in {}", num_skipped_, archive_name_);
  if (next_) Warn("the list or its files have changed, so the rest of {} is computed again", archive_name_);
  next_.reset();
  journal_ = Output::InPlace(journal_name_, journal_bytes_);
  archive_ = Output::InPlace(archive_name_, archive_bytes_);
  if (journal_bytes_ == 0) journal_->Write(header_);
}

// Neither file is synced: after a crash, the checksums show how much of them is intact.
void Journal::Append(uint64_t item, const std::vector<Embedding>& embeddings) {
  BeginWriting();
  uint64_t checksum = item;
  for (const Embedding& embedding : embeddings) {
    archive_->Write(embedding.key + " ");
    Codec<Vector>::Write(*archive_, embedding.values, /*binary=*/true);
    checksum = Checksum(embedding, checksum);
  }
  archive_->Flush();
  journal_->Write(Format("{:x} {:x} {:x}\n", item, embeddings.size(), checksum));
  journal_->Flush();
  num_vectors_ += std::ssize(embeddings);
}

void Journal::Replay(const std::function<void(const Embedding&)>& use) {
  BeginWriting();
  Input archive = Input::OpenFile(archive_name_);
  for (int64_t i = 0; i < num_vectors_; ++i) use(ReadEmbedding(archive));
}

void Journal::Remove() {
  std::error_code ignored;
  for (const std::string& name : {journal_name_, archive_name_}) std::filesystem::remove(name, ignored);
}

}  // namespace timbre
