#include "table/writer.h"

#include <filesystem>

#include "base/error.h"
#include "base/text.h"

namespace timbre {

namespace {

void RequireReadableName(const std::string& archive) {
  const size_t colon = archive.find_last_not_of("0123456789");
  const bool has_offset = colon < archive.size() - 1 && archive[colon] == ':';
  if (has_offset || Trim(archive) != archive || archive.find_first_of("\r\n") != std::string::npos)
    throw UsageError(
        "an archive named {} could not be read back. Use a name with no line break, no space at its ends and no "
        ":NUMBER",
        Quote(archive));
}

}  // namespace

TableWriter::TableWriter(const std::string& wspecifier) : specifier_(Wspecifier::Parse(wspecifier)) {
  if (!specifier_.archive) {
    destinations_ =
        WithContext(Format("{} reads a list of files to write (for an archive with an index, use ark,scp:x.ark,x.scp)",
                           Quote(wspecifier)),
                    [&] { return std::make_unique<Script>(specifier_.script.value_or("")); });
    return;
  }
  archive_name_ = *specifier_.archive;
  // The type of the objects is known only at the first item, so any archive passes this first overwrite check.
  archive_ = std::make_unique<Output>(
      archive_name_, FileKind{"an archive", R"([^\x00- ]+ (\x00B|RIFF| \[|[-+.e\d]+ \n|\x00[\s\S]{3}\x00))"});
  archive_->SetFailureMarker(Format("{} ", kFailedWriterKey));
  if (archive_->IsFile()) RequireReadableName(archive_name_);
  if (specifier_.script) {
    if (!archive_->IsFile())
      throw UsageError("{}: an scp can point only into an archive that is a file", Quote(wspecifier));
    if (specifier_.absolute) archive_name_ = std::filesystem::absolute(archive_name_);
    index_ = std::make_unique<Output>(*specifier_.script, FileKind{"the index of an archive", R"(\S+ .+:\d+\n)"});
  }
}

void TableWriter::WriteWith(const std::string& key, FileKind (*object_kind)(),
                            const std::function<void(Output&)>& write) {
  keys_.Add(key);
  if (destinations_) return WriteToListedFile(key, object_kind(), write);
  if (archive_->Tell() == 0) {
    const FileKind object = object_kind();
    archive_->RefineKind({"an archive with " + object.name + " for each key", R"(\S+ ()" + object.start + ")"});
  }
  archive_->Write(key + " ");
  if (index_) index_->Write(Format("{} {}:{}\n", key, archive_name_, archive_->Tell()));
  WithContext(Quote(key), [&] { write(*archive_); });
  if (specifier_.flush) archive_->Flush();
}

void TableWriter::WriteToListedFile(const std::string& key, FileKind kind,
                                    const std::function<void(Output&)>& write) const {
  const ScriptLine* line = destinations_->Find(key);
  if (line == nullptr) {
    if (specifier_.permissive) return;
    throw Error("{} does not say where to write {}", Quote(destinations_->Name()), Quote(key));
  }
  Output output(std::string(line->value), std::move(kind));
  WithContext(Quote(key), [&] { write(output); });
  output.Commit();
}

void TableWriter::Commit(const std::optional<Origin>& origin) {
  const std::string file = ArchiveFile();
  if (archive_) index_ ? archive_->CommitWithIndex(*index_) : archive_->Commit();
  if (origin && !file.empty()) origin->WriteBeside(file);
}

}  // namespace timbre
