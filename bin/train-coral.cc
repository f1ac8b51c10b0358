#include "backend/scoring/transforms.h"
#include "base/tool.h"

constexpr std::string_view kUsage = R"(
Estimate the transform that gives vectors of a source domain the mean and covariance of a target domain (CORAL).
Apply it to the source's labelled vectors with transform-vectors, and train a back end on those.

Usage: train-coral [options] <source-rspecifier> <target-rspecifier> <matrix-out>
 e.g.: train-coral scp:train/xvector.scp scp:unlabelled/xvector.scp coral.mat
)";

int main(int argc, char** argv) {
  using namespace timbre;
  return RunTool(argc, argv, kUsage, [](CommandLine& line) {
    bool binary = true;
    JobOptions job;
    line.Add("binary", &binary, "Write in binary");
    AddThreadsOption(line, &job.num_threads);
    job.Register(line);
    const auto [source_in, target_in, matrix_out] = line.Parse<3>();

    const Embeddings source = Embeddings::Read(source_in, job);
    WriteObject(matrix_out, TrainCoral(source.rows, Embeddings::Read(target_in, job).rows, job.num_threads), binary);
  });
}
