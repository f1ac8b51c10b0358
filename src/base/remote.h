// Files by name, wherever they are: a path, "hf:OWNER/NAME[@REVISION][/FILE]" or "https://...[#sha256=HASH]".
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace timbre {

bool IsRemoteName(std::string_view name);

// A file, or with no `file` a folder, whose neighbours can be looked up.
struct Resource {
  enum class Kind { kLocal, kHub, kUrl };

  Kind kind = Kind::kLocal;
  std::string root;      // Nothing, "OWNER/NAME", or "https://host".
  std::string revision;  // On the hub.
  std::string folder;    // Under the root; empty, or with a last '/'.
  std::string file;
  std::string sha256;  // What the file must hash to; may be empty.

  // Throws for a malformed remote name. A remote folder stands for its `default_file`, if one is given.
  static Resource Of(const std::string& name, const std::string& default_file = {});

  bool IsRemote() const { return kind != Kind::kLocal; }
  std::string Name() const;
  // The name that `name` stands for when this file mentions it. A remote file can name no local one.
  std::string Resolve(const std::string& name) const;

  struct Found {
    std::string file;
    std::string path;  // On this machine.
  };
  // The first of `files` that the folder has. Only what the cache does not know is asked of the network.
  std::optional<Found> FindFirst(const std::vector<std::string>& files) const;
  // The path of `file` on this machine. Throws if there is no such file.
  std::string Require() const;
  // Makes the cache ask again.
  void Forget() const;
};

// What libtimbre-fetch does for a remote Resource.
class Fetcher {
 public:
  virtual ~Fetcher() = default;
  virtual std::optional<Resource::Found> FindFirst(const Resource& resource,
                                                   const std::vector<std::string>& files) const = 0;
  virtual void Forget(const Resource& resource) const = 0;
};

// That module's one entry point.
extern "C" const Fetcher* TimbreFetcher();

}  // namespace timbre
