#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "base/remote.h"

namespace timbre {

// The local cache of one remote folder's files.
class Cache {
 public:
  virtual ~Cache() = default;

  // The path of the cached copy of `file`, whether or not it exists.
  virtual std::filesystem::path PathOf(const std::string& file) const = 0;
  // The path of a marker file, whose presence records that the server has no `file`.
  virtual std::filesystem::path AbsenceMarker(const std::string& file) const = 0;
  // The folder for the lock and unfinished downloads, on the same file system as the cached files.
  virtual std::filesystem::path WorkDir() const = 0;

  // Downloads `file` into the cache through `temporary`; false if the server lacks it. The caller holds the lock.
  virtual bool Fetch(const std::string& file, const std::filesystem::path& temporary) const = 0;
  virtual void Forget() const = 0;
};

// The hub cache has the layout that the Hugging Face clients use, and is shared with them.
std::unique_ptr<Cache> HubCacheOf(const Resource& resource);
std::unique_ptr<Cache> UrlCacheOf(const Resource& resource);

// Makes the folder that `path` is in, and returns `path`.
std::filesystem::path EnsureParentDir(const std::filesystem::path& path);

}  // namespace timbre
