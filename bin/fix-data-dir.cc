#include "base/tool.h"
#include "corpus/data_check.h"

constexpr std::string_view kUsage = R"(
Sort the lists of a data directory, and drop repeated lines and whatever lacks audio, features or a speaker.
The earlier lists are kept in <data-dir>/.backup.

Usage: fix-data-dir [options] <data-dir>
 e.g.: fix-data-dir data/train
)";

int main(int argc, char** argv) {
  using namespace timbre;
  return RunTool(argc, argv, kUsage, [](CommandLine& line) { FixDataDir(line.Parse<1>()[0]); });
}
