#include "base/tool.h"
#include "corpus/utterance_reader.h"
#include "table/job.h"

constexpr std::string_view kUsage = R"(
Decode audio of any format to one channel of 16-bit WAV, which is quick to read in chunks.

Usage: decode-audio [options] <wav-rspecifier> <wav-wspecifier>
 e.g.: decode-audio scp:wav.scp ark,scp:wav.ark,decoded.scp
)";

int main(int argc, char** argv) {
  using namespace timbre;
  return RunTool(argc, argv, kUsage, [](CommandLine& line) {
    UtteranceOptions options;
    JobOptions job;
    options.Register(line);
    AddThreadsOption(line, &job.num_threads);
    job.Register(line);
    const auto [wav_in, wav_out] = line.Parse<2>();

    UtteranceReader<AudioSource> reader(wav_in, options.segments);
    MapItems(reader, wav_out, job,
             [&](const AudioSource& source) { return Decoder(source, options.channels).ReadAll(); });
  });
}
