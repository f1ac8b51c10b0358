#include "base/tool.h"
#include "table/job.h"

constexpr std::string_view kUsage = R"(
Write the number of frames of each item, or with one argument, print their total.

Usage: feat-to-len [options] <feats-rspecifier> [<length-wspecifier>]
 e.g.: feat-to-len scp:feats.scp ark,t:utt2num_frames
)";

int main(int argc, char** argv) {
  using namespace timbre;
  return RunTool(argc, argv, kUsage, [](CommandLine& line) {
    JobOptions job;
    job.Register(line);
    const std::vector<std::string> arguments = line.Parse(1, 2);

    if (arguments.size() == 2) {
      return MapTable<Matrix>(arguments[0], arguments[1], job,
                              [](const Matrix& feats) { return static_cast<int32_t>(feats.Rows()); });
    }
    int64_t total = 0;
    ReadTable<Matrix>(arguments[0], job, [&](const std::string&, const Matrix& feats) { total += feats.Rows(); });
    WriteWholeFile("-", Format("{}\n", total));
  });
}
