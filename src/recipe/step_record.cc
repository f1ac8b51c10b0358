#include "recipe/step_record.h"

#include <fstream>
#include <iomanip>
#include <sstream>

#include "base/error.h"
#include "base/output.h"

namespace timbre::recipe {

namespace {
constexpr int kFormatVersion = 1;
}

std::optional<StepRecord> StepRecord::Read(const fs::path& path) {
  std::ifstream file(path);
  std::string kind;
  int version = 0;
  if (!(file >> kind >> version) || kind != "timbre-step") return std::nullopt;
  WithContext(path, [&] { RequireKnownVersion(version, kFormatVersion); });
  StepRecord record;
  while (file >> kind && kind != "end") {
    if (kind == "root") file >> std::quoted(record.root);
    if (kind == "word") file >> std::quoted(record.words.emplace_back());
    if (kind == "status") file >> record.status.emplace();
    if (kind == "opaque") file >> std::quoted(record.opaque_command);
    if (kind == "declared" || kind == "input" || kind == "output") {
      FileState& state = (kind == "declared" ? record.declared
                          : kind == "input"  ? record.inputs
                                             : record.outputs)
                             .emplace_back();
      file >> std::quoted(state.path) >> state.stamp >> std::quoted(state.checksum);
    }
  }
  return file ? std::optional(std::move(record)) : std::nullopt;
}

void StepRecord::Write(const fs::path& path) const {
  std::ostringstream text;
  text << "timbre-step " << kFormatVersion << "\nroot " << std::quoted(root) << "\n";
  for (const std::string& word : words) text << "word " << std::quoted(word) << "\n";
  if (status) text << "status " << *status << "\n";
  if (!opaque_command.empty()) text << "opaque " << std::quoted(opaque_command) << "\n";
  for (const auto& [kind, files] : {std::pair("declared", &declared), {"input", &inputs}, {"output", &outputs}}) {
    for (const FileState& file : *files)
      text << kind << " " << std::quoted(file.path) << " " << file.stamp << " " << std::quoted(file.checksum) << "\n";
  }
  text << "end\n";
  WriteWholeFile(path, text.view());
}

}  // namespace timbre::recipe
