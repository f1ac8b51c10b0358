#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "base/remote.h"

namespace timbre {

// The copies of one remote folder's files.
class Cache {
 public:
  virtual ~Cache() = default;

  // Where a copy of `file` is, or would be.
  virtual std::filesystem::path PathOf(const std::string& file) const = 0;
  // A file whose presence says that the server has no `file`.
  virtual std::filesystem::path AbsenceOf(const std::string& file) const = 0;
  // For the lock and unfinished downloads. On the same file system as the copies.
  virtual std::filesystem::path WorkDir() const = 0;

  // Asks the server, downloading to `temporary`. False if it has no such file. The caller holds the lock.
  virtual bool Fetch(const std::string& file, const std::filesystem::path& temporary) const = 0;
  virtual void Forget() const = 0;
};

// In the layout of the Hugging Face clients, which share it.
std::unique_ptr<Cache> HubCacheOf(const Resource& resource);
std::unique_ptr<Cache> UrlCacheOf(const Resource& resource);

// Makes the folder that `path` is in, and returns `path`.
std::filesystem::path WithParent(const std::filesystem::path& path);

}  // namespace timbre
