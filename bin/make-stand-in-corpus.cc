#include "base/tool.h"
#include "corpus/stand_in.h"

constexpr std::string_view kUsage = R"(
Write a small corpus of synthetic voices in VoxCeleb's layout. It checks a pipeline, and is not speech.

Usage: make-stand-in-corpus [options] <corpus-dir>
 e.g.: make-stand-in-corpus data/stand-in
)";

int main(int argc, char** argv) {
  using namespace timbre;
  return RunTool(argc, argv, kUsage, [](CommandLine& line) {
    const auto [dir] = line.Parse<1>();
    WriteStandInCorpus(dir);
  });
}
