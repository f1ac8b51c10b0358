#include "base/tool.h"
#include "corpus/egs_packer.h"

constexpr std::string_view kUsage = R"(
Pack the audio or stored features of a data directory into shuffled shards, which training reads a few at a time.
Run again after a kill, it keeps the finished shards.

Usage: nnet-get-egs [options] <data-dir> <egs-dir>
 e.g.: nnet-get-egs --sample-frequency=16000 data/train egs/train
)";

int main(int argc, char** argv) {
  using namespace timbre;
  return RunTool(argc, argv, kUsage, [](CommandLine& line) {
    EgsOptions options;
    EgsPart part;
    JobOptions job;
    options.Register(line);
    part.Register(line);
    AddThreadsOption(line, &job.num_threads);
    job.Register(line);
    const auto [data_dir, egs_dir] = line.Parse<2>();

    PackEgs(options, part, job, data_dir, egs_dir);
  });
}
