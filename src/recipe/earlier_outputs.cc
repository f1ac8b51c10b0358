#include "recipe/earlier_outputs.h"

#include <algorithm>

#include "base/log.h"
#include "graph/model.h"
#include "recipe/shell_record.h"

namespace timbre::recipe {

namespace {

bool IsModel(const std::string& name) { return name.ends_with(".mdl") || name.ends_with(".config"); }

bool AreSameModel(const fs::path& a, const fs::path& b) {
  try {
    return a.extension() == ".mdl" && Model::Read(a).ToFile().HasContentOf(Model::Read(b).ToFile());
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

void EarlierOutputs::SetAsideFolder(const std::string& dir, const std::vector<FileState>& inputs) const {
  const std::string old = work_.SetAside(dir);
  Log("set {} aside as {}", dir, old);
  for (const FileState& input : inputs) {
    if (!IsWithin(input.path, dir)) continue;
    const std::string moved = old + input.path.substr(dir.size());
    fs::create_directories(work_.PathOf(input.path).parent_path());
    fs::copy(work_.PathOf(moved), work_.PathOf(input.path));
    if (!record_) continue;
    // If an earlier step has replaced this input, put the version that the old folder was made from back in it.
    const auto used = std::ranges::find(record_->declared, input.path, &FileState::path);
    for (int number = 1; used != record_->declared.end(); ++number) {
      const FileState version = work_.Describe(Format("{}.old-{}", moved, number));
      if (version.checksum.empty()) break;
      if (version.checksum == used->checksum) fs::rename(work_.PathOf(version.path), work_.PathOf(moved));
    }
  }
}

void EarlierOutputs::ClearDeclared(const std::string& output, const std::set<std::string>& own) {
  const fs::path path = work_.PathOf(output);
  bool is_worth_keeping = false;
  for (const fs::path& file : FilesAtOrUnder(path)) {
    const std::string name = work_.NameOf(file);
    own.contains(name) && !IsModel(name) ? void(fs::remove(file)) : void(is_worth_keeping = true);
  }
  if (is_worth_keeping) {
    old_names_[output] = work_.SetAside(output);
  } else if (fs::is_directory(path)) {
    for (const fs::directory_entry& entry : fs::directory_iterator(path)) fs::remove_all(entry);
  }
}

void EarlierOutputs::Clear(const std::vector<std::string>& outputs) {
  std::set<std::string> own = record_ ? std::set<std::string>() : OutputsOfShellSteps(work_);
  for (FileState file : record_ ? record_->outputs : std::vector<FileState>()) {
    if (!fs::exists(work_.PathOf(file.path))) continue;
    const bool is_unchanged = work_.IsUnchanged(file);
    if (is_unchanged) own.insert(file.path);
    if (std::ranges::any_of(outputs, [&](const std::string& output) { return IsWithin(file.path, output); })) continue;
    if (!is_unchanged || IsModel(file.path))
      fs::copy(work_.PathOf(file.path), work_.PathOf(old_names_[file.path] = work_.FreeOldName(file.path)));
  }
  for (const std::string& output : outputs) ClearDeclared(output, own);
}

bool EarlierOutputs::IsRedundant(const std::string& old, const std::string& name) const {
  return std::ranges::all_of(FilesAtOrUnder(work_.PathOf(old)), [&](const fs::path& file) {
    const std::string copy = work_.NameOf(file);
    return work_.Describe(copy, /*is_named=*/true).checksum ==
           work_.Describe(name + copy.substr(old.size()), /*is_named=*/true).checksum;
  });
}

void EarlierOutputs::Finish() const {
  for (const auto& [name, old] : old_names_) {
    if (IsRedundant(old, name)) {
      fs::remove_all(work_.PathOf(old));
    } else if (AreSameModel(work_.PathOf(name), work_.PathOf(old))) {
      fs::rename(work_.PathOf(old), work_.PathOf(name));  // Keeping the old file keeps later steps up to date.
    } else {
      Log("set {} aside as {}", name, old);
    }
  }
}

}  // namespace timbre::recipe
