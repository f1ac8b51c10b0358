// Records which network extracted an archive's embeddings, in the file ARCHIVE.origin. See docs/formats.md.
#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>

#include "base/options.h"

namespace timbre {

struct Origin {
  std::string weights;  // The fingerprint of the weights and the front end.
  std::string graph;    // The fingerprint of the layers; empty if it is unknown.
  std::string teacher;  // The `weights` of the teacher that this network was distilled from; may be empty.
  Settings extraction;  // The embedding's position in the network, and which frames were embedded.

  bool IsStudentOf(const Origin& other) const { return teacher == other.weights && teacher != weights; }
  // Explains why the embeddings of the two networks cannot be compared; empty if they can.
  std::string DescribeMismatch(const Origin& other) const;
  // Throws if the embeddings cannot be compared. The names appear in the message.
  void RequireSameNetwork(const std::string& name, const Origin& other, const std::string& other_name) const;

  // Returns nullopt if there is no record, or if `archive` was replaced after the record was written.
  static std::optional<Origin> ReadBeside(const std::string& archive);
  void WriteBeside(const std::string& archive) const;
};

// The origin of a table of embeddings, whose items may lie in several archives.
class TableOrigin {
 public:
  // `source` is an archive, or "archive:offset". Throws if an earlier source came from a different network.
  void Add(std::string_view source);
  // Returns nullopt if no archive has a record. The result has "detect-speech" only if every archive's record does.
  const std::optional<Origin>& Get() const { return origin_; }

 private:
  std::set<std::string, std::less<>> archives_;
  std::string first_archive_;
  bool is_all_speech_ = true;
  std::optional<Origin> origin_;
};

}  // namespace timbre
