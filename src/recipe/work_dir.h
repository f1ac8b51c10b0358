// The directory in which a recipe's steps run.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/file.h"

namespace timbre::recipe {

// Whether `path` is `folder`, or lies under it. Both are taken as written.
bool IsWithin(const std::string& path, const std::string& folder);

// Visits the files under `folder` in order, through links. It passes over hidden files, and over work directories.
void ForEachFileUnder(const fs::path& folder, const std::function<void(const fs::path&)>& visit);

// What removing `path` would lose: the files at or under it, hidden ones too, but nothing behind a link within it.
std::vector<fs::path> FilesHeldBy(const fs::path& path);

// After a move, corrects the entries of the scp file `index` that lead under the folder `from`.
void RepointIndex(const fs::path& index, const std::string& from, const std::string& to);
void RepointIndexesUnder(const fs::path& folder, const std::string& from, const std::string& to);

// None if there is no such file.
std::vector<std::string> LinesOf(const fs::path& path);

// Waits long enough for the programs of a run that was just killed to end, and is false if another still holds the
// lock. Where there are no locks, or `file` is no descriptor, these do nothing.
bool LockAlone(int file);
void ShareLock(int file);

// A file or folder as it was at one moment.
struct FileState {
  std::string path;      // Relative if it lies in the work directory.
  std::string stamp;     // Stands for its size and times, or for those of all files under it.
  std::string checksum;  // Of the content; empty if only the stamp is known.

  bool operator==(const FileState&) const = default;
};

class WorkDir {
 public:
  explicit WorkDir(const std::string& root) : root_(fs::weakly_canonical(fs::absolute(root))) {}

  const fs::path& Root() const { return root_; }
  fs::path StepsDir() const { return root_ / ".state/steps"; }

  // The name under which a record knows `path`, and the way back.
  std::string NameOf(const std::string& path) const;
  fs::path PathOf(const std::string& name) const { return root_ / name; }
  static bool IsInside(const std::string& name) { return !name.starts_with('/'); }
  // `text` without the directory's own path, so that it stays the same after a move.
  std::string WithoutRoot(std::string text) const;

  std::string Stamp(const std::string& name) const;
  // Files in the directory get a checksum too, and so do others if `is_named`. A corpus is too large for that.
  FileState Describe(const std::string& name, bool is_named = false) const;
  // If only the stamp has changed, this renews it.
  bool IsUnchanged(FileState& file) const;

  // The first of NAME.old-1, NAME.old-2 and so on that does not exist.
  std::string FreeOldName(const std::string& name) const;
  // Moves a file or folder there, and returns its new name.
  std::string SetAside(const std::string& name) const;

 private:
  std::string ChecksumOf(const fs::path& path) const;

  fs::path root_;
};

}  // namespace timbre::recipe
