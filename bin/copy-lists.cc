#include "base/tool.h"
#include "recipe/list_copies.h"

constexpr std::string_view kUsage = R"(
Copy the lists that a recipe has prepared to where you may edit them. An edited copy stays until its original changes,
and is then set aside. Run it in the work directory, whose .state/ keeps the record. WAV files are not copied.

Usage: copy-lists [options] <prepared-dir> <data-dir>
 e.g.: copy-lists data/prepared data
)";

int main(int argc, char** argv) {
  using namespace timbre;
  return RunTool(argc, argv, kUsage, [](CommandLine& line) {
    recipe::ListCopyOptions options;
    options.Register(line);
    const auto [from, to] = line.Parse<2>();

    recipe::CopyLists(options, from, to);
  });
}
