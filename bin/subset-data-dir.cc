#include "base/tool.h"
#include "corpus/data_select.h"

constexpr std::string_view kUsage = R"(
Copy some of a data directory's speakers or utterances, and perhaps the others to a second directory.

Usage: subset-data-dir [options] <data-dir> <subset-dir>
 e.g.: subset-data-dir --num-speakers=40 --rest=data/train data/all data/test
)";

int main(int argc, char** argv) {
  using namespace timbre;
  return RunTool(argc, argv, kUsage, [](CommandLine& line) {
    SubsetOptions options;
    std::string rest_dir;
    options.Register(line);
    line.Add("rest", &rest_dir, "Directory for the utterances that are not in the subset");
    const auto [from, to] = line.Parse<2>();

    WriteSubset(options, from, to, rest_dir);
  });
}
