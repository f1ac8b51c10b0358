#include "base/tool.h"
#include "corpus/data_check.h"
#include "corpus/durations.h"

constexpr std::string_view kUsage = R"(
Write <data-dir>/utt2dur: the seconds of each utterance.

Usage: get-utt2dur [options] <data-dir>
 e.g.: get-utt2dur data/train
)";

int main(int argc, char** argv) {
  using namespace timbre;
  return RunTool(argc, argv, kUsage, [](CommandLine& line) {
    JobOptions job;
    AddThreadsOption(line, &job.num_threads);
    job.Register(line);
    const auto [dir] = line.Parse<1>();

    DataLists data = DataLists::Read(dir);
    data.Remove("utt2dur");
    ValidateLists(data);
    Output output(dir + "/utt2dur", FileKind(), Output::Links::kReplace);
    MeasureDurations(data, job).Write(output);
    output.Commit();
  });
}
