#include "base/tool.h"
#include "corpus/augment_job.h"

constexpr std::string_view kUsage = R"(
Add noise, music, babble or reverberation to audio, or change its speed, volume or band. The result is 16-bit WAV,
and depends only on the seed and each utterance's key, or for a single file, its samples.

Usage: augment-wav [options] <wav-rspecifier> <wav-wspecifier>
       augment-wav [options] <wav-rxfilename> <wav-wxfilename>
 e.g.: augment-wav --musan=/data/musan --rirs=simulated scp:wav.scp ark:- | compute-features ark:- ark:feats.ark
)";

int main(int argc, char** argv) {
  using namespace timbre;
  return RunTool(argc, argv, kUsage, [](CommandLine& line) {
    AugmentJobOptions options;
    options.Register(line);
    const auto [from, to] = line.Parse<2>();

    AugmentAudio(options, from, to);
  });
}
