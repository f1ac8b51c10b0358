#include "base/cpu.h"
#include "base/tool.h"
#include "convert/import/import.h"
#include "extract/extraction_job.h"

constexpr std::string_view kUsage = R"(
Write an embedding for each utterance of a table of audio, or of unnormalised features.
A killed job whose output is a file goes on where it stopped.

Usage: nnet-extract-xvector [options] <model> <wav-or-feats-rspecifier> <vector-wspecifier>
 e.g.: nnet-extract-xvector final.mdl scp:wav.scp ark,scp:xvector.ark,xvector.scp
       nnet-extract-xvector --vad=true final.mdl scp:wav.scp npy:xvector.npy,keys.txt
)";

constexpr int64_t kUsualModelBytes = int64_t{128} << 20;

int main(int argc, char** argv) {
  using namespace timbre;
  return RunTool(argc, argv, kUsage, [](CommandLine& line) {
    ExtractionJobOptions options;
    options.Register(line);
    const auto [model, speech_in, vectors_out] = line.Parse<3>();
    KeepFreedMemory(kUsualModelBytes);
    ExtractTable(LoadNetwork(model), options, speech_in, vectors_out);
  });
}
