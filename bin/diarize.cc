#include "base/tool.h"
#include "convert/import/import.h"
#include "diarize/pipeline/live_diarization.h"

constexpr std::string_view kUsage = R"(
Say who spoke when in each recording of a table, or in one file, as RTTM or JSON. Turns may overlap.
Its steps are detect-speech, make-windows, nnet-extract-xvector and cluster-windows.

Usage: diarize [options] [<model>] <audio-or-wav-rspecifier> <turns-out>
 e.g.: diarize meeting.mp4 -
       diarize final.mdl scp:wav.scp found.rttm
       diarize --num-speakers=2 --gallery=staff.gallery deploy.mdl call.wav -
       diarize --exclusive=true --report=timeline.html meeting.mp4 turns.json
       diarize --live=true final.mdl 'arecord -q -t raw -f S16_LE -r 16000 |' -
)";

int main(int argc, char** argv) {
  using namespace timbre;
  return RunTool(argc, argv, kUsage, [](CommandLine& line) {
    DiarizationOptions options;
    options.Register(line);
    std::vector<std::string> arguments = line.Parse(2, 3);
    // Diarization loads the segmentation network that its options name, so the model needs none.
    const Model model = LoadNetworkOrDefault(TakeModelArgument(arguments, 3), "energy");
    (options.live ? DiarizeLive : Diarize)(model, options, arguments[0], arguments[1]);
  });
}
