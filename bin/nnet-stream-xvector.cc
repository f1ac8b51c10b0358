#include "base/tool.h"
#include "convert/import/import.h"
#include "extract/stream_job.h"

constexpr std::string_view kUsage = R"(
Read live audio as raw 16-bit mono samples, and write the embedding of all so far at intervals and at the end.
A key is the number of frames so far.

Usage: nnet-stream-xvector [options] <model> <samples-rxfilename> <vector-wspecifier>
 e.g.: nnet-stream-xvector final.mdl 'arecord -q -t raw -f S16_LE -r 16000 |' ark,t:-
)";

int main(int argc, char** argv) {
  using namespace timbre;
  return RunTool(argc, argv, kUsage, [](CommandLine& line) {
    StreamJobOptions options;
    options.Register(line);
    const auto [model, samples_in, vectors_out] = line.Parse<3>();
    ExtractLive(LoadNetwork(model), options, samples_in, vectors_out);
  });
}
