#include "base/tool.h"
#include "corpus/data_select.h"

constexpr std::string_view kUsage = R"(
Join data directories into the last one named.

Usage: combine-data-dirs [options] <data-dir>... <combined-dir>
 e.g.: combine-data-dirs data/vox1 data/vox2 data/train
)";

int main(int argc, char** argv) {
  using namespace timbre;
  return RunTool(argc, argv, kUsage, [](CommandLine& line) {
    const std::vector<std::string> dirs = line.Parse(2, std::numeric_limits<size_t>::max());
    Combine({dirs.begin(), dirs.end() - 1}).Write(dirs.back());
  });
}
