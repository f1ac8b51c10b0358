#include "base/tool.h"
#include "table/job.h"

constexpr std::string_view kUsage = R"(
Write the dimension of each item to a table, or that of the first item to a file.

Usage: feat-to-dim [options] <feats-rspecifier> <dim-wspecifier-or-wxfilename>
 e.g.: feat-to-dim scp:feats.scp -
)";

int main(int argc, char** argv) {
  using namespace timbre;
  return RunTool(argc, argv, kUsage, [](CommandLine& line) {
    JobOptions job;
    job.Register(line);
    const auto [feats_in, dim_out] = line.Parse<2>();

    if (IsSpecifier(dim_out)) {
      return MapTable<Matrix>(feats_in, dim_out, job,
                              [](const Matrix& feats) { return static_cast<int32_t>(feats.Cols()); });
    }
    WriteWholeFile(dim_out, Format("{}\n", ReadFirstItem<Matrix>(feats_in, job).Cols()), {"a dimension", R"(\d+\n$)"});
  });
}
