#include "base/tool.h"
#include "diarize/evaluation/conversations.h"

constexpr std::string_view kUsage = R"(
Build seeded conversations from a data directory's speakers, with no speech used twice in one.
Writes wav/, wav.scp, ref.rttm, and speech.segments, which does not show where speakers change.

Usage: make-conversations [options] <data-dir> <out-dir>
 e.g.: make-conversations --num-conversations=20 data/test conversations
)";

int main(int argc, char** argv) {
  using namespace timbre;
  return RunTool(argc, argv, kUsage, [](CommandLine& line) {
    ConversationOptions options;
    options.Register(line);
    const auto [data_dir, out_dir] = line.Parse<2>();
    MakeConversations(data_dir, options, out_dir);
  });
}
