#include "backend/vectors/embeddings.h"
#include "base/tool.h"

constexpr std::string_view kUsage = R"(
Write the mean of each speaker's vectors, and perhaps of how many it is, as score-plda --num-utts takes that.

Usage: average-vectors [options] <spk2utt> <vector-rspecifier> <vector-wspecifier> [<num-utts-wspecifier>]
 e.g.: average-vectors data/enroll/spk2utt scp:xvector.scp ark:speakers.ark ark,t:num_utts
)";

int main(int argc, char** argv) {
  using namespace timbre;
  return RunTool(argc, argv, kUsage, [](CommandLine& line) {
    JobOptions job;
    job.Register(line);
    std::vector<std::string> arguments = line.Parse(3, 4);
    arguments.resize(4);
    WriteSpeakerMeans(ReadList(arguments[0]), arguments[1], arguments[2], arguments[3], job);
  });
}
