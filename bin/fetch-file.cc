#include "base/output.h"
#include "base/remote.h"
#include "base/tool.h"

constexpr std::string_view kUsage = R"(
Fetch a file from a model hub or a URL into the cache, unless it is there, and print its path.

Usage: fetch-file [options] <hf:OWNER/NAME/FILE-or-url>
 e.g.: fetch-file hf:speechbrain/spkrec-ecapa-voxceleb/hyperparams.yaml
)";

int main(int argc, char** argv) {
  using namespace timbre;
  return RunTool(argc, argv, kUsage, [](CommandLine& line) {
    bool refresh = false;
    line.Add("refresh", &refresh, "Ask the server again, for this file and from then on for its neighbours");
    const Resource place = Resource::Of(line.Parse<1>()[0]);

    if (refresh) place.Forget();
    WriteWholeFile("-", place.Require() + "\n");
  });
}
