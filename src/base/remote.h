// Locates local and remote files: a path, "hf:OWNER/NAME[@REVISION][/FILE]" or "https://...[#sha256=HASH]".
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace timbre {

bool IsRemoteName(std::string_view name);

// A local or remote file, or a folder if `file` is empty. Other files in the same folder can be looked up through it.
struct Resource {
  enum class Kind { kLocal, kHub, kUrl };

  Kind kind = Kind::kLocal;
  std::string root;      // "OWNER/NAME" or "https://host"; empty for a local file.
  std::string revision;  // The branch, tag or commit on the Hugging Face hub.
  std::string folder;    // The path under `root`. It ends in '/' unless it is empty.
  std::string file;
  std::string sha256;  // The file's expected hash; may be empty.

  // Throws for a malformed remote name. A remote folder stands for its `default_file`, if one is given.
  static Resource Of(const std::string& name, const std::string& default_file = {});

  bool IsRemote() const { return kind != Kind::kLocal; }
  std::string Name() const;
  // Resolves a `name` written in this file, relative to this file's folder. A remote file cannot name a local file.
  std::string Resolve(const std::string& name) const;

  struct Found {
    std::string file;
    std::string path;  // The local file, or the cached copy.
  };
  // Finds the first of `files` that the folder has. The network is used only if the cache cannot answer.
  std::optional<Found> FindFirst(const std::vector<std::string>& files) const;
  // Returns the local path of `file`, downloading it if needed. Throws if there is no such file.
  std::string Require() const;
  // Invalidates the cache entry, so that the next look-up asks the server.
  void Forget() const;
};

// The interface of libtimbre-fetch, the module that downloads and caches remote resources.
class Fetcher {
 public:
  virtual ~Fetcher() = default;
  virtual std::optional<Resource::Found> FindFirst(const Resource& resource,
                                                   const std::vector<std::string>& files) const = 0;
  virtual void Forget(const Resource& resource) const = 0;
};

// The only entry point of libtimbre-fetch.
extern "C" const Fetcher* TimbreFetcher();

}  // namespace timbre
