// Which network made some embeddings. Beside an archive, the file ARCHIVE.origin says so; docs/formats.md describes it.
#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>

#include "base/options.h"

namespace timbre {

struct Origin {
  std::string weights;  // The identity of the weights and the front end.
  std::string graph;    // The identity of the layers; empty if it is unknown.
  std::string teacher;  // The `weights` of a network whose embeddings this one was trained to give; may be empty.
  Settings extraction;  // The position, and which frames were embedded.

  bool IsStudentOf(const Origin& other) const { return teacher == other.weights && teacher != weights; }
  // Why the embeddings of the two cannot be compared; empty if they can.
  std::string DescribeMismatch(const Origin& other) const;
  // Throws if they cannot. The names are for the message.
  void RequireSameNetwork(const std::string& name, const Origin& other, const std::string& other_name) const;

  // Nothing if there is no record, or if `archive` has been replaced since.
  static std::optional<Origin> ReadBeside(const std::string& archive);
  void WriteBeside(const std::string& archive) const;
};

// The origin of a table of embeddings, whose items may lie in several archives.
class TableOrigin {
 public:
  // `source` is an archive, or a place in one. Throws if another network made an earlier source.
  void Add(std::string_view source);
  // Nothing if no archive has a record. It says that speech was detected only if every archive's record does.
  const std::optional<Origin>& Get() const { return origin_; }

 private:
  std::set<std::string, std::less<>> archives_;
  std::string first_archive_;
  bool is_all_speech_ = true;
  std::optional<Origin> origin_;
};

}  // namespace timbre
