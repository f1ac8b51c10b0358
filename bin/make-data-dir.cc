#include <filesystem>

#include "base/tool.h"
#include "corpus/data_import.h"

constexpr std::string_view kUsage = R"(
Make a data directory from a folder of speaker folders (SPEAKER/x.wav or SPEAKER/SESSION/x.wav), or from a CSV file
with the columns path and speaker, and perhaps channel (from 0), start and end (in seconds), session, gender and text.

Usage: make-data-dir [options] <folder-or-csv> <data-dir>
 e.g.: make-data-dir calls/list.csv data/calls
)";

int main(int argc, char** argv) {
  using namespace timbre;
  return RunTool(argc, argv, kUsage, [](CommandLine& line) {
    std::string audio_dir;
    bool check_files = true;
    line.Add("audio-dir", &audio_dir, "Where the relative paths of a CSV file start; by default its own folder");
    line.Add("check-files", &check_files, "Refuse a row whose file does not exist");
    const auto [from, to] = line.Parse<2>();

    (std::filesystem::is_directory(from) ? ImportFolder(from) : ImportCsv(from, audio_dir, check_files)).Write(to);
  });
}
