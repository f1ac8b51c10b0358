#include "base/tool.h"
#include "corpus/data_check.h"

constexpr std::string_view kUsage = R"(
Check that the lists of a data directory are well formed and agree with one another.

Usage: validate-data-dir [options] <data-dir>
 e.g.: validate-data-dir --check-files=true data/train
)";

int main(int argc, char** argv) {
  using namespace timbre;
  return RunTool(argc, argv, kUsage, [](CommandLine& line) {
    bool check_files = false;
    line.Add("check-files", &check_files, "Also open each file that an scp list names");
    const auto [dir] = line.Parse<1>();

    ValidateDataDir(dir, check_files);
  });
}
