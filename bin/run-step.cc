#include "base/tool.h"
#include "recipe/step.h"

constexpr std::string_view kUsage = R"(
Run a command unless its work is up to date, and keep its messages in log/<name>.log. Timbre's tools report the files
that they read and write, and files that the command names are followed too; --in and --out declare any others.
Under the name - the command always runs. Nothing that it starts outlives run-step.

Usage: run-step [options] <name> -- <command>...
 e.g.: run-step features -- compute-features scp:wav.scp ark:feats.ark
       run-step --in=recordings --stdout=sizes.txt sizes -- du recordings
)";

int main(int argc, char** argv) {
  using namespace timbre;
  return RunTool(argc, argv, kUsage, [](CommandLine& line) {
    recipe::StepOptions options;
    options.Register(line);
    const std::vector<std::string> words = line.Parse(1, std::numeric_limits<size_t>::max());
    line.SetExitStatus(recipe::RunStep(options, words[0], {words.begin() + 1, words.end()}));
  });
}
