#pragma once

#include <functional>
#include <memory>
#include <string>

#include "table/keys.h"
#include "table/objects.h"
#include "table/origin.h"
#include "table/script.h"
#include "table/specifier.h"

namespace timbre {

template <class T>
void WriteObject(const std::string& wxfilename, const T& object, bool binary) {
  Output output(wxfilename, Codec<T>::Kind());
  Codec<T>::Write(output, object, binary);
  output.Commit();
}

// Writes a Kaldi table (ark, scp or both). Its files get their final names only on Commit.
class TableWriter {
 public:
  explicit TableWriter(const std::string& wspecifier);

  template <class T>
  void Write(const std::string& key, const T& object) {
    WriteWith(key, Codec<T>::Kind, [&](Output& output) { Codec<T>::Write(output, object, specifier_.binary); });
  }

  // The archive's path; empty unless the table is an archive in a file.
  std::string ArchiveFile() const { return archive_ && archive_->IsFile() ? archive_name_ : ""; }
  void Flush() {
    if (archive_) archive_->Flush();
  }
  // If `origin` is given and the archive is a file, the origin is recorded beside it.
  void Commit(const std::optional<Origin>& origin = {});

 private:
  void WriteWith(const std::string& key, FileKind (*object_kind)(), const std::function<void(Output&)>& write);
  void WriteToListedFile(const std::string& key, FileKind kind, const std::function<void(Output&)>& write) const;

  Wspecifier specifier_;
  WrittenKeys keys_;
  std::string archive_name_;
  std::unique_ptr<Output> archive_;
  std::unique_ptr<Output> index_;
  std::unique_ptr<Script> destinations_;
};

// A TableWriter for an optional output. With an empty wspecifier, it writes nothing.
class OptionalTableWriter {
 public:
  explicit OptionalTableWriter(const std::string& wspecifier)
      : writer_(wspecifier.empty() ? nullptr : std::make_unique<TableWriter>(wspecifier)) {}

  template <class T>
  void Write(const std::string& key, const T& object) {
    if (writer_) writer_->Write(key, object);
  }
  void Commit() {
    if (writer_) writer_->Commit();
  }

 private:
  std::unique_ptr<TableWriter> writer_;
};

}  // namespace timbre
