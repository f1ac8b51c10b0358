#include "backend/vectors/embeddings.h"
#include "base/tool.h"

constexpr std::string_view kUsage = R"(
Write the mean of a table of vectors, as score-cosine --mean takes it.

Usage: mean-vector [options] <vector-rspecifier> <mean-wxfilename>
 e.g.: mean-vector scp:train/xvector.scp mean.vec
)";

int main(int argc, char** argv) {
  using namespace timbre;
  return RunTool(argc, argv, kUsage, [](CommandLine& line) {
    bool binary = true;
    JobOptions job;
    line.Add("binary", &binary, "Write in binary");
    job.Register(line);
    const auto [vectors_in, mean_out] = line.Parse<2>();
    WriteObject(mean_out, MeanOfTable(vectors_in, job), binary);
  });
}
