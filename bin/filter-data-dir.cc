#include "base/tool.h"
#include "corpus/data_check.h"
#include "corpus/data_select.h"

constexpr std::string_view kUsage = R"(
Copy a data directory without its short or long utterances, and without speakers who have too few.

Usage: filter-data-dir [options] <data-dir> <filtered-dir>
 e.g.: filter-data-dir --min-seconds=2 --min-per-speaker=8 data/all data/train
)";

int main(int argc, char** argv) {
  using namespace timbre;
  return RunTool(argc, argv, kUsage, [](CommandLine& line) {
    FilterOptions options;
    options.Register(line);
    const auto [from, to] = line.Parse<2>();

    Filter(ReadValidLists(from), options).Write(to);
  });
}
