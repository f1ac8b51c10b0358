#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>

#include "base/log.h"
#include "table/reader.h"

namespace timbre {

// Reads a table by key, keeping an index in memory and the objects on disk. An archive that arrives through a
// pipe is streamed if it is marked "s,cs", and otherwise copied to a temporary file.
template <class T>
class RandomAccessReader {
 public:
  explicit RandomAccessReader(const std::string& rspecifier) : specifier_(Rspecifier::Parse(rspecifier)) {
    if (specifier_.is_script) {
      script_ = std::make_unique<Script>(specifier_.rxfilename);
      checker_.emplace(specifier_.rxfilename);
      return;
    }
    archive_ = std::make_unique<Input>(specifier_.rxfilename);
    streamed_ = !archive_->IsFile() && specifier_.sorted && specifier_.called_sorted;
    if (streamed_) {
      ReadNext();
      return;
    }
    archive_->MakeSeekable();
    for (ReadNext(); current_; ReadNext()) {
      if (!offsets_.emplace(current_->key, current_->offset).second)
        throw Error("{} holds {} twice", Quote(Name()), Quote(current_->key));
    }
  }

  const std::string& Name() const { return script_ ? script_->Name() : archive_->Name(); }
  bool Permissive() const { return specifier_.permissive; }

  // The file or scp entry that `key` is read from, like Item::source; empty for a pipe.
  std::string SourceOf(const std::string& key) const {
    if (!script_) return archive_->Path().starts_with("/proc/") ? "" : archive_->Path();
    return script_->Has(key) ? std::string(script_->Find(key)->value) : "";
  }

  // Returns a function that loads the object of `key`, and that throws if the key is absent. The function may be called
  // on any thread while this reader lives.
  std::function<T()> Loader(const std::string& key) {
    if (streamed_) {
      if (key < last_asked_)
        throw Error("{} is marked cs, but {} is asked for after {}. Remove the cs, or sort the keys", Quote(Name()),
                    Quote(key), Quote(last_asked_));
      last_asked_ = key;
      while (current_ && current_->key < key) ReadNext();
      if (current_ && current_->key == key) return [object = current_->object] { return Codec<T>::Finish(object, {}); };
    } else if (const ScriptLine* line = script_ ? script_->Find(key) : nullptr) {
      checker_->Check(*line);
      return [this, line] {
        return WithContext(script_->Where(*line), [&] { return ReadObject<T>(std::string(line->value)); });
      };
    } else if (const auto found = offsets_.find(key); found != offsets_.end()) {
      return [where = Format("{}:{}", archive_->Path(), found->second)] { return ReadObject<T>(where); };
    }
    // The rest of a stream is unread, and may hold the key.
    const char* hint =
        streamed_ && current_ ? " at its place in sorted order. If the keys are not sorted, remove the s and cs" : "";
    return [this, key, hint]() -> T { throw Error("{} has no entry for {}{}", Quote(Name()), Quote(key), hint); };
  }

  // Throws if the command behind the table failed.
  void Close() {
    if (archive_) archive_->Close();
  }

 private:
  struct Entry {
    std::string key;
    int64_t offset;
    T object;
  };

  void ReadNext() {
    const std::optional<Entry> previous = std::exchange(current_, std::nullopt);
    const std::optional<std::string> key = ReadArchiveKey(*archive_);
    if (!key) return;
    if (streamed_ && previous && *key <= previous->key) {
      throw Error("{} is marked s, but {} follows {}. Remove the s, or sort the keys", Quote(Name()), Quote(*key),
                  Quote(previous->key));
    }
    try {
      current_ = Entry{*key, archive_->Tell(), Codec<T>::Read(*archive_)};
    } catch (const Error& error) {
      if (!specifier_.permissive) throw Error("{}: {}: {}", Name(), Quote(*key), error.what());
      Warn("{}: {}: {}. Anything after it in the archive is lost too", Name(), Quote(*key), error.what());
    }
  }

  Rspecifier specifier_;
  std::unique_ptr<Script> script_;
  std::optional<IndexChecker> checker_;
  std::unique_ptr<Input> archive_;
  std::unordered_map<std::string, int64_t> offsets_;
  bool streamed_ = false;
  std::optional<Entry> current_;
  std::string last_asked_;
};

}  // namespace timbre
