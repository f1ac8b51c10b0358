#include <boost/algorithm/string/replace.hpp>

#include "base/output.h"
#include "base/text.h"
#include "fetch/cache.h"
#include "fetch/digest.h"
#include "fetch/download.h"
#include "fetch/environment.h"

namespace timbre {

namespace {

constexpr size_t kSha1Digits = 40;
constexpr size_t kSha256Digits = 64;

bool IsHash(std::string_view text, size_t digits) {
  return text.size() == digits && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

// Verifies and returns the file's hash. The hub identifies large files by SHA-256, and others by their git blob ID.
std::string CheckHash(const Reply& reply, const fs::path& file) {
  const std::string tag = reply.Header(reply.headers.contains("x-linked-etag") ? "x-linked-etag" : "etag");
  const std::vector<std::string_view> parts = Split(tag, "\"");
  const std::string_view wanted = parts.empty() ? "" : parts.back();
  if (!IsHash(wanted, kSha1Digits) && !IsHash(wanted, kSha256Digits))
    throw Error("the server gave no hash to check the file by. Check HF_ENDPOINT");
  std::string hash = (wanted.size() == kSha256Digits ? Sha256 : GitBlobId)(Input::OpenFile(file));
  if (hash != wanted) throw Error("what came has the hash {}, not {}, and is not kept. Run again", hash, wanted);
  return hash;
}

class HubRepoCache : public Cache {
 public:
  explicit HubRepoCache(const Resource& resource)
      : resource_(resource), dir_(HubCache() / ("models--" + boost::replace_all_copy(resource.root, "/", "--"))) {}

  fs::path PathOf(const std::string& file) const override {
    return dir_ / "snapshots" / Revision() / (resource_.folder + file);
  }
  fs::path AbsenceMarker(const std::string& file) const override {
    return dir_ / ".no_exist" / Revision() / (resource_.folder + file);
  }
  fs::path WorkDir() const override { return HubCache() / ".locks" / dir_.filename(); }

  bool Fetch(const std::string& file, const fs::path& temporary) const override {
    const std::string url =
        Format("{}/{}/resolve/{}/{}", HubEndpoint(), resource_.root, Revision(), UrlEncode(resource_.folder + file));
    Reply reply = Download(url, HubToken(), temporary, /*checks_hash=*/true);
    if (reply.status == 401 || reply.status == 403) {
      throw Error("the hub refuses it (HTTP {}). Check the name; a private or gated model needs access and HF_TOKEN",
                  reply.status);
    }
    if (reply.status == 404 &&
        (reply.Header("x-error-code").empty() || reply.Header("x-error-code") == "EntryNotFound")) {
      if (IsHash(Revision(), kSha1Digits)) WriteWholeFile(EnsureParentDir(AbsenceMarker(file)), "");
      return false;
    }
    if (reply.status == 404) throw Error("the hub has no such repository or revision. Check the name");
    if (!reply.Ok()) throw Error("{} gave HTTP {}. Try again later", url, reply.status);

    // The Hugging Face clients use HEAD, so a mirror may give the commit and the hash only in reply to HEAD.
    if (reply.Header("x-repo-commit").empty()) reply = HttpHead(url, HubToken());
    const std::string commit = reply.Header("x-repo-commit");
    if (!IsHash(commit, kSha1Digits))
      throw Error("{} does not answer as a model hub does. Check HF_ENDPOINT", HubEndpoint());
    const fs::path blob = dir_ / "blobs" / WithContext(file, [&] { return CheckHash(reply, temporary); });
    if (file == resource_.file && !resource_.sha256.empty() && Sha256(Input::OpenFile(temporary)) != resource_.sha256)
      throw Error("what came does not have the hash {}, and is not kept. Check HF_ENDPOINT", resource_.sha256);
    fs::rename(temporary, EnsureParentDir(blob));
    if (!IsHash(Revision(), kSha1Digits)) WriteWholeFile(EnsureParentDir(Reference()), commit);
    const fs::path link = EnsureParentDir(PathOf(file));
    fs::create_symlink(blob.lexically_relative(link.parent_path()), temporary);
    fs::rename(temporary, link);
    return true;
  }

  void Forget() const override { fs::remove(Reference()); }

 private:
  fs::path Reference() const { return dir_ / "refs" / resource_.revision; }

  // Returns the commit once it is known, so that all files of a model come from the same commit.
  std::string Revision() const {
    if (!fs::is_regular_file(Reference())) return resource_.revision;
    const std::string commit(Trim(Input::OpenFile(Reference()).ReadRest()));
    return IsHash(commit, kSha1Digits) ? commit : resource_.revision;
  }

  Resource resource_;
  fs::path dir_;
};

}  // namespace

std::unique_ptr<Cache> HubCacheOf(const Resource& resource) { return std::make_unique<HubRepoCache>(resource); }

}  // namespace timbre
