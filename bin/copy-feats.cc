#include "base/tool.h"
#include "table/copy.h"

constexpr std::string_view kUsage = R"(
Copy a table of matrices, or a single matrix, perhaps changing its format.

Usage: copy-feats [options] <feats-rspecifier> <feats-wspecifier>
       copy-feats [options] <matrix-rxfilename> <matrix-wxfilename>
 e.g.: copy-feats --compress=true ark:- ark,scp:feats.ark,feats.scp
)";

int main(int argc, char** argv) {
  using namespace timbre;
  return RunTool(argc, argv, kUsage, [](CommandLine& line) {
    CopyFeaturesOptions options;
    options.Register(line);
    const auto [from, to] = line.Parse<2>();
    CopyFeatures(options, from, to);
  });
}
