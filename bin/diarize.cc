#include "base/tool.h"
#include "convert/import/import.h"
#include "diarize/pipeline/live_diarization.h"

constexpr std::string_view kUsage = R"(
Say who spoke when in each recording of a table, or in one file, as RTTM or JSON. Turns may overlap.
Its steps are detect-speech, make-windows, nnet-extract-xvector and cluster-windows.

Usage: diarize [options] <model> <wav-rspecifier> <turns-out>
 e.g.: diarize final.mdl scp:wav.scp found.rttm
       diarize --num-speakers=2 --gallery=staff.gallery deploy.mdl call.wav -
       diarize --live=true final.mdl 'arecord -q -t raw -f S16_LE -r 16000 |' -
)";

int main(int argc, char** argv) {
  using namespace timbre;
  return RunTool(argc, argv, kUsage, [](CommandLine& line) {
    DiarizationOptions options;
    options.Register(line);
    const auto [model, audio_in, turns_out] = line.Parse<3>();
    (options.live ? DiarizeLive : Diarize)(LoadNetwork(model), options, audio_in, turns_out);
  });
}
