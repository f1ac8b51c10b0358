#include "base/tool.h"
#include "corpus/trial_maker.h"

constexpr std::string_view kUsage = R"(
Draw verification trials from the utterances of a data directory. Where there are fewer pairs than asked for, it
takes all.

Usage: make-trials [options] <data-dir> <trials-out>
 e.g.: make-trials --same-gender=true --different-session=true data/test data/test/trials
)";

int main(int argc, char** argv) {
  using namespace timbre;
  return RunTool(argc, argv, kUsage, [](CommandLine& line) {
    TrialOptions options;
    options.Register(line);
    const auto [dir, trials_out] = line.Parse<2>();

    WriteTrials(DataLists::Read(dir), options, trials_out);
  });
}
