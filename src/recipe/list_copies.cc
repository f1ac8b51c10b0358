#include "recipe/list_copies.h"

#include <fstream>
#include <set>

#include "base/log.h"
#include "recipe/shell_record.h"
#include "table/script.h"

namespace timbre::recipe {

namespace {

// A corpus may be untrusted, so its lists must hold no shell commands.
void RefuseCommands(const fs::path& list) {
  for (LineReader lines(list); lines.Next();) {
    if (lines.Rest().ends_with('|') || Trim(lines.Rest().substr(0, lines.Rest().rfind('['))).ends_with('|')) {
      throw Error(
          "{}: the corpus has the command {}, which was not run. If you trust its lists, give the recipe "
          "--allow-pipes true",
          lines.Where(), Quote(lines.Rest()));
    }
  }
}

void CopyFile(const fs::path& from, const fs::path& to) {
  MakeDirectories(to.parent_path());
  Output output(to, {}, Output::Links::kReplace);
  for (Input input = Input::OpenFile(from); !input.AtEnd(); input.Skip(input.PeekSome().size()))
    output.Write(input.PeekSome());
  output.Commit();
}

}  // namespace

void ListCopyOptions::Register(Options& options) {
  options.Add("allow-commands", &allow_commands, "Also copy an scp that holds commands");
  options.Add("dry-run", &dry_run, "Print a command if there is something to copy, and change nothing");
  options.Add("pending", &pending_list, "As for run-step");
  options.Add("shared-lock", &shared_lock, "As for run-step");
}

void CopyLists(const ListCopyOptions& options, const std::string& from, const std::string& to) {
  const WorkDir work(".");
  const fs::path digests = ".state/installed";  // Holds the digest that each original had when it was copied.
  const bool is_pending = options.dry_run && std::ranges::count(LinesOf(options.pending_list), from) > 0;
  if (!is_pending && !fs::is_directory(from)) throw Error("{} is not a directory", Quote(from));
  std::set<fs::path> names;
  ForEachFileUnder(from, [&](const fs::path& file) {
    if (file.extension() == ".scp" && !options.allow_commands && !is_pending) RefuseCommands(file);
    if (file.extension() != ".wav") names.insert(file.lexically_relative(from));
  });
  ForEachFileUnder(digests, [&](const fs::path& file) { names.insert(file.lexically_relative(digests)); });

  std::vector<std::string> changed;
  for (const fs::path& name : names) {
    const std::string original = DigestOf(from / name);
    const std::string copied = Join(LinesOf(digests / name));
    if (!is_pending && original == copied && (fs::exists(to / name) || original == kNoDigest)) continue;
    changed.push_back(to / name);
    if (options.dry_run) continue;
    if (!LockExclusive(options.shared_lock))
      throw Error("another run is using {}. Wait for it, or give another --work-dir", to);
    if (const std::string copy = DigestOf(to / name); copy != kNoDigest && copy != copied && copy != original)
      Log("set {} aside as {}", changed.back(), work.SetAside(changed.back()));
    original == kNoDigest ? void(fs::remove(to / name)) : CopyFile(from / name, to / name);
    MakeDirectories((digests / name).parent_path());
    WriteWholeFile(digests / name, original + "\n");
  }
  if (is_pending && names.empty()) changed.push_back(to);
  LockShared(options.shared_lock);
  if (!options.dry_run || (changed.empty() && !is_pending)) return;
  WriteWholeFile(
      "-", Format("copy-lists --allow-commands={} {} {}\n", options.allow_commands, ShellQuote(from), ShellQuote(to)));
  std::ofstream(options.pending_list, std::ios::app) << Join(changed, "\n") << "\n";
}

}  // namespace timbre::recipe
