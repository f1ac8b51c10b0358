#include "backend/scoring/plda_training.h"
#include "base/cpu.h"
#include "base/tool.h"

constexpr std::string_view kUsage = R"(
Estimate a PLDA model, in Kaldi's format.

Usage: train-plda [options] <spk2utt-rspecifier> <vector-rspecifier> <plda-out>
 e.g.: train-plda ark:data/train/spk2utt 'ark:transform-vectors --length=root-of-dim scp:xvector.scp ark:- |' plda
)";

int main(int argc, char** argv) {
  using namespace timbre;
  return RunTool(argc, argv, kUsage, [](CommandLine& line) {
    bool binary = true;
    JobOptions job;
    PldaTrainingOptions options;
    options.Register(line);
    line.Add("binary", &binary, "Write in binary");
    AddThreadsOption(line, &job.num_threads);
    job.Register(line);
    line.AddTooFewOption();
    const auto [spk2utt, vectors_in, plda_out] = line.Parse<3>();

    KeepFreedMemory(kUsualTableBytes);
    const Embeddings table = Embeddings::Read(vectors_in, job);
    job.skip_bad |= Rspecifier::Parse(vectors_in).permissive;
    const Groups speakers = Groups::FromSpk2Utt(ReadList(spk2utt), table.keys, job);
    TrainPlda(table.rows, speakers, options, job.num_threads).Write(plda_out, binary);
  });
}
