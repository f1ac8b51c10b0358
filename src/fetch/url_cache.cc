#include "base/log.h"
#include "base/output.h"
#include "base/text.h"
#include "fetch/cache.h"
#include "fetch/digest.h"
#include "fetch/download.h"
#include "fetch/environment.h"

namespace timbre {

namespace {

std::string HashedName(const std::string& text) { return Sha256(Input::FromBytes({}, text)).substr(0, 32); }

class UrlCache : public Cache {
 public:
  explicit UrlCache(const Resource& resource)
      : resource_(resource), dir_(AssetsCache() / "timbre" / HashedName(UrlOf({}))) {}

  // The expected hash is part of the name, so that a copy verified against one hash is not used for another.
  fs::path PathOf(const std::string& file) const override {
    return dir_ / "files" / HashedName(file + "#" + ExpectedHash(file));
  }
  fs::path AbsenceMarker(const std::string& file) const override {
    return dir_ / "files" / (HashedName(file) + ".absent");
  }
  fs::path WorkDir() const override { return dir_; }

  bool Fetch(const std::string& file, const fs::path& temporary) const override {
    const std::string url = UrlOf(file);
    if (!url.starts_with("https:") && ExpectedHash(file).empty() && !IsLoopback(url))
      throw Error("nothing vouches for {} over plain http. Use https, or add #sha256=HASH to a single file",
                  Quote(file));
    const Reply reply = Download(url, {}, temporary, /*checks_hash=*/!ExpectedHash(file).empty());
    const bool is_named = file == resource_.file;
    // Object stores answer 403 for what they do not have.
    if (reply.status == 404 || (reply.status == 403 && !is_named)) {
      if (!is_named && !resource_.file.empty()) WriteWholeFile(EnsureParentDir(AbsenceMarker(file)), "");
      return false;
    }
    if (!reply.Ok()) throw Error("{} gave HTTP {}. Check the address, or try again later", url, reply.status);
    const std::string hash = Sha256(Input::OpenFile(temporary));
    if (ExpectedHash(file).empty()) {
      Log("to insist on these bytes, write {}#sha256={}", url, hash);
    } else if (hash != ExpectedHash(file)) {
      throw Error("what came has the hash {}, not {}, and is not kept. Check the address and the hash", hash,
                  ExpectedHash(file));
    }
    fs::rename(temporary, EnsureParentDir(PathOf(file)));
    return true;
  }

  void Forget() const override { fs::remove_all(dir_ / "files"); }

 private:
  std::string UrlOf(const std::string& file) const { return Format("{}/{}{}", resource_.root, resource_.folder, file); }
  std::string ExpectedHash(const std::string& file) const { return file == resource_.file ? resource_.sha256 : ""; }

  Resource resource_;
  fs::path dir_;
};

}  // namespace

std::unique_ptr<Cache> UrlCacheOf(const Resource& resource) { return std::make_unique<UrlCache>(resource); }

}  // namespace timbre
