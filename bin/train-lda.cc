#include "backend/scoring/transforms.h"
#include "base/tool.h"

constexpr std::string_view kUsage = R"(
Estimate the projection that best tells speakers apart, for transform-vectors. It also subtracts the mean.

Usage: train-lda [options] <vector-rspecifier> <utt2spk> <matrix-out>
 e.g.: train-lda --dim=128 scp:train/xvector.scp data/train/utt2spk lda.mat
)";

int main(int argc, char** argv) {
  using namespace timbre;
  return RunTool(argc, argv, kUsage, [](CommandLine& line) {
    bool binary = true;
    JobOptions job;
    LdaOptions options;
    options.Register(line);
    line.Add("binary", &binary, "Write in binary");
    AddThreadsOption(line, &job.num_threads);
    job.Register(line);
    const auto [vectors_in, utt2spk, matrix_out] = line.Parse<3>();

    const Embeddings table = Embeddings::Read(vectors_in, job);
    const Groups speakers = Groups::FromUtt2Spk(ReadList(utt2spk), table.keys);
    WriteObject(matrix_out, TrainLda(table.rows, speakers, options, job.num_threads), binary);
  });
}
