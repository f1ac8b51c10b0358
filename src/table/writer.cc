#include "table/writer.h"

#include "base/error.h"
#include "base/text.h"

namespace timbre {

TableWriter::TableWriter(const std::string& wspecifier) : specifier_(Wspecifier::Parse(wspecifier)) {
  if (!specifier_.archive) {
    destinations_ =
        WithContext(Format("{} reads a list of files to write (for an archive with an index, use ark,scp:x.ark,x.scp)",
                           Quote(wspecifier)),
                    [&] { return std::make_unique<Script>(specifier_.script.value_or("")); });
    return;
  }
  archive_name_ = *specifier_.archive;
  archive_ = std::make_unique<Output>(archive_name_);
  if (specifier_.binary) archive_->SetLastWords(Format("{} ", kFailedWriterKey));
  if (specifier_.script) {
    if (!archive_->IsFile())
      throw UsageError("{}: an scp can point only into an archive that is a file", Quote(wspecifier));
    index_ = std::make_unique<Output>(*specifier_.script);
  }
}

void TableWriter::WriteWith(const std::string& key, const std::function<void(Output&)>& write) {
  if (key.empty() || key.find_first_of(kWhitespace) != std::string::npos)
    throw Error("the key {} is empty or holds white space", Quote(key));
  if (destinations_) return WriteToListedFile(key, write);
  archive_->Write(key + " ");
  if (index_) index_->Write(Format("{} {}:{}\n", key, archive_name_, archive_->Tell()));
  WithContext(Quote(key), [&] { write(*archive_); });
  if (specifier_.flush) archive_->Flush();
}

void TableWriter::WriteToListedFile(const std::string& key, const std::function<void(Output&)>& write) const {
  const ScriptLine* line = destinations_->Find(key);
  if (line == nullptr) {
    if (specifier_.permissive) return;
    throw Error("{} does not say where to write {}", Quote(destinations_->Name()), Quote(key));
  }
  Output output{std::string(line->value)};
  WithContext(Quote(key), [&] { write(output); });
  output.Commit();
}

void TableWriter::Commit(const std::optional<Origin>& origin) {
  const std::string file = ArchiveFile();
  if (index_) {
    // Between the two renames, an old index must not point into the new archive.
    archive_->Sync();
    if (index_->IsFile()) index_->Sync();
    index_->RemoveEarlier();
  }
  if (archive_) archive_->Commit();
  if (index_) index_->Commit();
  if (origin && !file.empty()) origin->WriteBeside(file);
}

}  // namespace timbre
