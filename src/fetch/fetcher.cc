// Implements Fetcher. The cache is tried first, so a name means the same file in every job, and works offline.
#include <chrono>
#include <thread>

#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "fetch/cache.h"
#include "fetch/environment.h"

namespace timbre {

namespace {

std::unique_ptr<Cache> CacheOf(const Resource& resource) {
  return resource.kind == Resource::Kind::kHub ? HubCacheOf(resource) : UrlCacheOf(resource);
}

void RequireOnline(const std::string& what) {
  if (EnvFlag("HF_HUB_OFFLINE")) throw Error("{}, and HF_HUB_OFFLINE is set. Run once without it", what);
}

Descriptor WaitForLock(const Cache& cache) {
  const fs::path path = EnsureParentDir(cache.WorkDir() / "timbre.lock");
  while (true) {
    if (std::optional<Descriptor> lock = OpenLocked(path)) return std::move(*lock);
    if (FirstMention(path)) Log("waiting for another job that is fetching from the same place");
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
}

std::optional<Resource::Found> FirstCached(const Cache& cache, const std::vector<std::string>& files) {
  for (const std::string& file : files) {
    if (const fs::path path = cache.PathOf(file); fs::is_regular_file(path)) return Resource::Found{file, path};
  }
  return std::nullopt;
}

class CachingFetcher : public Fetcher {
 public:
  std::optional<Resource::Found> FindFirst(const Resource& resource,
                                           const std::vector<std::string>& files) const override {
    const std::unique_ptr<Cache> cache = CacheOf(resource);
    if (auto found = FirstCached(*cache, files)) return found;
    std::vector<std::string> unknown = files;
    std::erase_if(unknown, [&](const std::string& file) {
      return file != resource.file && fs::exists(cache->AbsenceMarker(file));
    });
    if (unknown.empty()) return std::nullopt;
    RequireOnline(Format("the cache has no {}", Join(unknown, " or ")));

    const Descriptor lock = WaitForLock(*cache);
    if (auto found = FirstCached(*cache, files)) return found;
    const fs::path temporary = cache->WorkDir() / "timbre.incomplete";
    fs::remove(temporary);
    try {
      for (const std::string& file : unknown) {
        if (cache->Fetch(file, temporary)) return Resource::Found{file, cache->PathOf(file)};
      }
    } catch (const Error&) {
      fs::remove(temporary);
      throw;
    }
    return std::nullopt;
  }

  void Forget(const Resource& resource) const override {
    RequireOnline("that needs the network");
    const std::unique_ptr<Cache> cache = CacheOf(resource);
    const Descriptor lock = WaitForLock(*cache);
    cache->Forget();
  }
};

}  // namespace

fs::path EnsureParentDir(const fs::path& path) {
  WithContext("the cache (see HF_HOME)", [&] { MakeDirectories(path.parent_path()); });
  return path;
}

const Fetcher* TimbreFetcher() {
  static const CachingFetcher fetcher;
  return &fetcher;
}

}  // namespace timbre
