#include "base/tool.h"
#include "convert/import/import.h"
#include "decide/gallery_jobs.h"

constexpr std::string_view kUsage = R"(
Say which enrolled speaker each utterance is, as a line of its key, the name or "unknown", and the best names with their
scores. The speech is a data directory, one recording, or a table of audio, features or embeddings.

Usage: identify-speaker [options] <model> <gallery> <speech> [<list-out>]
 e.g.: identify-speaker deploy.mdl staff.gallery call.wav
)";

int main(int argc, char** argv) {
  using namespace timbre;
  return RunTool(argc, argv, kUsage, [](CommandLine& line) {
    IdentificationOptions options;
    options.Register(line);
    std::vector<std::string> arguments = line.Parse(3, 4);
    arguments.resize(4, "-");
    Identify(LoadNetwork(arguments[0]), options, arguments[1], arguments[2], arguments[3]);
  });
}
