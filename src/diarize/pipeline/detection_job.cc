#include "diarize/pipeline/detection_job.h"

#include "base/log.h"
#include "corpus/rttm.h"

namespace timbre {

void DetectSpeechInTable(const std::string& rspecifier, const SpeechOptions& options, ChannelOptions channels,
                         const JobOptions& job, const std::string& wxfilename) {
  channels.several_speakers = ChannelPolicy::kMix;
  TableReader<AudioSource> reader(rspecifier);
  Output output(wxfilename, SegmentsFile());
  const auto detect = [&](const std::string&, const AudioSource& source) {
    Decoder audio(source, channels);
    return DetectSpeech(audio.View(), options);
  };
  ForEachItem(reader, job, detect, [&](const std::string& recording, const std::vector<TimeSpan>& speech) {
    if (speech.empty()) Warn("{} has no speech", Quote(recording));
    WriteSegments(output, recording, speech);
  });
  output.Commit();
}

}  // namespace timbre
