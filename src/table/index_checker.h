#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>

#include "base/file.h"
#include "table/script.h"

namespace timbre {

// Detects a stale scp: its archive was rewritten, so an offset now points to another key's object. An scp may also
// rename an archive's keys, as Kaldi's scripts do. So a different key at the offset is an error only if the archive is
// newer than the scp, or if its objects are all one size and it has the scp's key at another offset.
class IndexChecker {
 public:
  explicit IndexChecker(const std::string& list_rxfilename);

  // Throws if `line` of the list is stale.
  void Check(const ScriptLine& line);

 private:
  struct Archive {
    bool is_newer = false;
    bool has_uniform_objects = false;
    std::optional<std::unordered_multimap<uint64_t, int64_t>> offsets;  // Indexed by key hash; read on demand.
  };

  Archive& Find(const std::string& path);
  bool HasKeyBefore(const std::string& path, int64_t offset, std::string_view key);

  std::string list_;
  std::filesystem::file_time_type list_time_;
  std::map<std::string, Archive> archives_;
  std::string open_path_;
  Descriptor open_file_;
};

}  // namespace timbre
