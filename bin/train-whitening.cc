#include "backend/scoring/transforms.h"
#include "base/tool.h"

constexpr std::string_view kUsage = R"(
Estimate the transform to principal components with zero mean and unit variance, for transform-vectors.

Usage: train-whitening [options] <vector-rspecifier> <matrix-out>
 e.g.: train-whitening --dim=128 scp:xvector.scp whiten.mat
)";

int main(int argc, char** argv) {
  using namespace timbre;
  return RunTool(argc, argv, kUsage, [](CommandLine& line) {
    bool binary = true;
    JobOptions job;
    int dim = 0;
    line.Add("dim", &dim, "Components to keep; 0 for all", {0});
    line.Add("binary", &binary, "Write in binary");
    AddThreadsOption(line, &job.num_threads);
    job.Register(line);
    const auto [vectors_in, matrix_out] = line.Parse<2>();
    WriteObject(matrix_out, TrainWhitening(Embeddings::Read(vectors_in, job).rows, dim, job.num_threads), binary);
  });
}
