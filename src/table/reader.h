#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "table/index_checker.h"
#include "table/objects.h"
#include "table/origin.h"
#include "table/script.h"
#include "table/shard_checksums.h"
#include "table/specifier.h"

namespace timbre {

// Reads the one object at an rxfilename, which may end in "[range]".
template <class T>
T ReadObject(const std::string& where) {
  const Location location = Location::Parse(where);
  Input input(location.rxfilename);
  input.Tell() == 0 ? RefuseWholeArchive(input) : CheckShardItem(input.Path(), input.Tell());
  T object = Codec<T>::Read(input);
  input.Close();
  return Codec<T>::Finish(std::move(object), location.range);
}

// An item of a table. `load` does the costly part of reading; call it once, on any thread.
template <class T>
struct Item {
  std::string key;
  std::string where;  // The scp file and line, or the archive, for messages.
  std::function<T()> load;
  std::string source;  // The files or commands that the item is read from, one a line; empty for a pipe.
};

// Reads the next key of an archive, and leaves the input at its object. Returns nullopt at the end.
std::optional<std::string> ReadArchiveKey(Input& archive);

// The number of lines in an scp that is a regular file; 0 for other tables, whose length is not known in advance.
int64_t CountItems(const Rspecifier& specifier);

// Reads a Kaldi table (ark or scp) sequentially, holding one item at a time.
template <class T>
class TableReader {
 public:
  explicit TableReader(const std::string& rspecifier) : specifier_(Rspecifier::Parse(rspecifier)) {
    if (specifier_.is_script) {
      script_ = std::make_unique<LineReader>(specifier_.rxfilename);
      checker_.emplace(specifier_.rxfilename);
    } else {
      archive_ = std::make_unique<Input>(specifier_.rxfilename);
    }
  }

  const Rspecifier& Specifier() const { return specifier_; }

  // The network that extracted the items read so far, if they are embeddings with an origin record.
  const std::optional<Origin>& KnownOrigin() const { return origin_.Get(); }

  std::optional<Item<T>> Next() {
    std::optional<Item<T>> item = NextItem();
    if constexpr (std::is_same_v<T, Vector> || std::is_same_v<T, std::vector<double>>) {
      if (item) origin_.Add(item->source);
    }
    return item;
  }

 private:
  std::optional<Item<T>> NextItem() {
    if (archive_) return NextInArchive();
    if (!script_ || !script_->Next()) return std::nullopt;
    const ScriptLine line = ParseScriptLine(*script_);
    checker_->Check(line);
    return Item<T>{std::string(line.key), script_->Where(),
                   [where = std::string(line.value)] { return ReadObject<T>(where); }, std::string(line.value)};
  }

  std::optional<Item<T>> NextInArchive() {
    const std::optional<std::string> key = ReadArchiveKey(*archive_);
    if (!key) return std::nullopt;
    Item<T> item{*key, archive_->Name(), {}, archive_->IsFile() ? archive_->Path() : ""};
    try {
      CheckShardItem(archive_->Path(), archive_->Tell());
      item.load = [object = Codec<T>::Read(*archive_)]() mutable { return Codec<T>::Finish(std::move(object), {}); };
    } catch (const Error& error) {
      // The next key cannot be found now. Only the "p" option accepts losing an unknown number of items.
      if (!specifier_.permissive) throw Error("{}: {}: {}", item.where, Quote(item.key), error.what());
      std::exchange(archive_, nullptr)->Close();
      item.load = [cause = std::string(error.what())]() -> T {
        throw Error("{}. Anything after it in the archive is lost too", cause);
      };
    }
    return item;
  }

  Rspecifier specifier_;
  std::unique_ptr<LineReader> script_;
  std::optional<IndexChecker> checker_;
  std::unique_ptr<Input> archive_;
  TableOrigin origin_;
};

}  // namespace timbre
