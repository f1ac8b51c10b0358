#include "recipe/shell_record.h"

#include "base/text.h"
#include "table/script.h"

namespace timbre::recipe {

namespace {

bool IsNewer(const fs::path& path, const fs::path& other) {
  std::error_code absent;
  return fs::last_write_time(path, absent) > fs::last_write_time(other);
}

// Shell steps identified audio by `digest`, the SHA-256 of its frame energies. Another decoder may round these
// differently, so a mismatch counts only if an audio file is also newer than the digest.
bool HasOtherAudio(const fs::path& digest) {
  const fs::path dir = digest.parent_path();
  if (!fs::exists(dir / "energy.ark") || !fs::exists(dir / "wav.scp")) return false;
  bool is_touched = false;
  for (LineReader lines(dir / "wav.scp"); !is_touched && lines.Next();) {
    is_touched = IsNewer(lines.Rest(), digest);
    for (const ShellWord& word : SplitCommand(lines.Rest().ends_with('|') ? lines.Rest() : ""))
      is_touched |= IsNewer(word.text, digest);
  }
  return is_touched && !Input::OpenFile(digest).ReadRest().starts_with(DigestOf(dir / "energy.ark"));
}

}  // namespace

std::string DigestOf(const fs::path& path) {
  constexpr size_t kDigestLetters = 16;
  if (!fs::is_regular_file(path)) return std::string(kNoDigest);
  return Input::FromOwnCommand("sha256sum <" + ShellQuote(path.string())).ReadRest().substr(0, kDigestLetters);
}

std::optional<ShellRecord> ShellRecord::Read(const WorkDir& work, const std::string& name) {
  const std::string stem = work.StepsDir() / name;
  if (!fs::exists(stem + ".begun")) return std::nullopt;
  ShellRecord record{.outputs = LinesOf(stem + ".made"), .is_finished = fs::exists(stem + ".made")};
  constexpr std::string_view kInput = "input ";
  for (const std::string& line : LinesOf(stem + ".begun")) {
    if (!line.starts_with(kInput)) {
      record.words.push_back(line);
      continue;
    }
    const std::string input = line.substr(kInput.size(), line.rfind('=') - kInput.size());
    const fs::path path = work.PathOf(input);
    if (!line.ends_with("=" + DigestOf(path)) || (path.filename() == "audio.sha256" && HasOtherAudio(path)))
      record.changed_input = input;
    if (fs::exists(path)) record.inputs.push_back(work.NameOf(path));
  }
  return record;
}

std::set<std::string> OutputsOfShellSteps(const WorkDir& work) {
  std::set<std::string> outputs;
  for (const fs::directory_entry& entry : fs::directory_iterator(work.StepsDir())) {
    if (entry.path().extension() != ".made") continue;
    for (const std::string& output : LinesOf(entry)) {
      if (!IsNewer(work.PathOf(output), entry)) outputs.insert(output);
    }
  }
  return outputs;
}

}  // namespace timbre::recipe
