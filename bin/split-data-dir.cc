#include "base/tool.h"
#include "corpus/data_check.h"
#include "corpus/data_select.h"

constexpr std::string_view kUsage = R"(
Split a data directory into <split-dir>/1, <split-dir>/2 and so on, of about equal duration.

Usage: split-data-dir [options] <data-dir> <split-dir>
 e.g.: split-data-dir --num-parts=8 data/train data/train/split8
)";

int main(int argc, char** argv) {
  using namespace timbre;
  return RunTool(argc, argv, kUsage, [](CommandLine& line) {
    int count = 2;
    bool per_utterance = false;
    line.Add("num-parts", &count, "How many parts", {1, 100'000});
    line.Add("per-utterance", &per_utterance, "Let a speaker be in several parts");
    const auto [from, to] = line.Parse<2>();

    WriteSplit(ReadValidLists(from), count, per_utterance, to);
  });
}
