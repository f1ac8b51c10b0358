// The directory in which a recipe's steps run: names its files, detects changes to them and sets old ones aside.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/file.h"

namespace timbre::recipe {

// Whether `path` is `folder` or lies under it. The paths are compared as text.
bool IsWithin(const std::string& path, const std::string& folder);

// Visits the files under `folder` in sorted order, following links. Skips hidden files and work directories.
void ForEachFileUnder(const fs::path& folder, const std::function<void(const fs::path&)>& visit);

// The files that removing `path` would lose: hidden ones too, but not empty lock files or those behind inner links.
std::vector<fs::path> FilesAtOrUnder(const fs::path& path);

// After a move, rewrites the paths in the scp file `index` that lie under `from` to lie under `to`.
void RepointIndex(const fs::path& index, const std::string& from, const std::string& to);
void RepointIndexesUnder(const fs::path& folder, const std::string& from, const std::string& to);

// Returns no lines if the file is missing.
std::vector<std::string> LinesOf(const fs::path& path);

// LockExclusive waits 3 s, enough for a killed run's processes to exit, and returns false if the lock is still held.
// Both do nothing if the file system has no locks, or if `file` is not a descriptor.
bool LockExclusive(int file);
void LockShared(int file);

// A file or folder as it was at one moment.
struct FileState {
  std::string path;      // Relative if it lies in the work directory.
  std::string stamp;     // The file's size and times, or for a folder a hash of those of its files.
  std::string checksum;  // A hash of the content; empty if only the stamp is known.

  bool operator==(const FileState&) const = default;
};

class WorkDir {
 public:
  explicit WorkDir(const std::string& root) : root_(fs::weakly_canonical(fs::absolute(root))) {}

  const fs::path& Root() const { return root_; }
  fs::path StepsDir() const { return root_ / ".state/steps"; }

  // Converts a path to its name in records, which is relative if it lies in the work directory, and back.
  std::string NameOf(const std::string& path) const;
  fs::path PathOf(const std::string& name) const { return root_ / name; }
  static bool IsInside(const std::string& name) { return !name.starts_with('/'); }
  // `text` without the directory's own path, so that it stays the same after a move.
  std::string WithoutRoot(std::string text) const;

  std::string Stamp(const std::string& name) const;
  // Adds a checksum for files in the work directory, and for others only if `is_named`: a corpus is too large to read.
  FileState Describe(const std::string& name, bool is_named = false) const;
  // If the stamp has changed but the content has not, updates the stamp in `file` and returns true.
  bool IsUnchanged(FileState& file) const;

  // The first of NAME.old-1, NAME.old-2 and so on that does not exist.
  std::string FreeOldName(const std::string& name) const;
  // Renames a file or folder to FreeOldName, and returns that name.
  std::string SetAside(const std::string& name) const;

 private:
  std::string ChecksumOf(const fs::path& path) const;

  fs::path root_;
};

}  // namespace timbre::recipe
