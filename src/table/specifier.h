// Parses Kaldi's rspecifiers and wspecifiers, such as "scp:feats.scp" and "ark,t:-".
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace timbre {

// Where a table is read from: "ark:rxfilename" or "scp:rxfilename", with option letters before the colon.
struct Rspecifier {
  bool is_script = false;
  std::string rxfilename;
  bool sorted = false;         // s: the keys are in order.
  bool called_sorted = false;  // cs: the keys will be looked up in order.
  bool permissive = false;     // p: skip items that cannot be read.

  static Rspecifier Parse(const std::string& text);
};

// Where a table is written: "ark:wxfilename", "ark,scp:file,wxfilename", or "scp:rxfilename" for a list that
// says where each item goes.
struct Wspecifier {
  std::optional<std::string> archive;
  std::optional<std::string> script;
  bool binary = true;       // b, t
  bool flush = false;       // f: flush after each item.
  bool permissive = false;  // p: with "scp:", drop keys that the list lacks.
  bool absolute = false;    // abs: the scp names the archive by its absolute path.

  static Wspecifier Parse(const std::string& text);
};

// Whether `text` names a table rather than a single file.
bool IsSpecifier(std::string_view text);

}  // namespace timbre
