#include "backend/scoring/plda_training.h"
#include "base/tool.h"

constexpr std::string_view kUsage = R"(
Adapt a PLDA model to the domain of vectors whose speakers are unknown. Transform them as its own were.

Usage: adapt-plda [options] <plda-in> <vector-rspecifier> <plda-out>
 e.g.: adapt-plda --method=coral+ plda ark:unlabelled.ark adapted.plda
)";

int main(int argc, char** argv) {
  using namespace timbre;
  return RunTool(argc, argv, kUsage, [](CommandLine& line) {
    bool binary = true;
    JobOptions job;
    PldaAdaptationOptions options;
    options.Register(line);
    line.Add("binary", &binary, "Write in binary");
    AddThreadsOption(line, &job.num_threads);
    job.Register(line);
    const auto [plda_in, vectors_in, plda_out] = line.Parse<3>();

    const Plda plda = Plda::Read(plda_in);
    AdaptPlda(plda, Embeddings::Read(vectors_in, job).rows, options, job.num_threads).Write(plda_out, binary);
  });
}
