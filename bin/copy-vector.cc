#include "base/tool.h"
#include "table/copy.h"

constexpr std::string_view kUsage = R"(
Copy a table of vectors, or a single vector, perhaps changing its format.

Usage: copy-vector [options] <vector-rspecifier> <vector-wspecifier>
       copy-vector [options] <vector-rxfilename> <vector-wxfilename>
 e.g.: copy-vector scp:xvector.scp ark,t:-
)";

int main(int argc, char** argv) {
  using namespace timbre;
  return RunTool(argc, argv, kUsage, [](CommandLine& line) {
    CopyVectorsOptions options;
    options.Register(line);
    const auto [from, to] = line.Parse<2>();
    CopyVectors(options, from, to);
  });
}
