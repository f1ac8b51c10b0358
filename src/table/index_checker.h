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

// Notices an scp whose archive was written again, so that an offset now leads to another key's object. An scp may also
// rename an archive's keys, as Kaldi's scripts do. So another key at the offset is an error only if the archive is
// newer than the list, or if its objects are of one size and it has the list's key elsewhere.
class IndexChecker {
 public:
  explicit IndexChecker(const std::string& list_rxfilename);

  // Throws if `line` of the list is stale.
  void Check(const ScriptLine& line);

 private:
  struct Archive {
    bool is_newer = false;
    bool has_like_objects = false;
    std::optional<std::unordered_multimap<uint64_t, int64_t>> offsets;  // By the hash of a key; read when needed.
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
