// The last steps of diarization: clusters a recording's windows, names the clusters and writes their turns.
#pragma once

#include "decide/gallery.h"
#include "diarize/clustering/clustering.h"
#include "diarize/output/turn_output.h"
#include "diarize/pipeline/speech_finder.h"
#include "table/writer.h"

namespace timbre {

struct TurnOptions {
  ClusteringOptions clustering;
  std::string gallery;
  bool link_speakers = false;
  std::optional<double> name_threshold;
  std::string speaker_vectors;
  TurnOutputOptions output;
  int num_threads = 1;

  void Register(Options& options);
  bool ComparesVoices() const { return !gallery.empty() || link_speakers; }
};

struct ClusteredRecording {
  FoundSpeech speech;
  std::vector<TimeSpan> windows;
  std::vector<int> labels;
  std::vector<Voiceprint> voices;  // The mean of each cluster's windows.
  std::string audio_path;          // Empty if the audio is no plain file.
};

class TurnMaker {
 public:
  // `verifier` may be null unless the options compare voices.
  TurnMaker(const TurnOptions& options, const Verifier* verifier, const std::string& wxfilename);

  // Thread-safe.
  ClusteredRecording Cluster(const std::string& recording, FoundSpeech speech, Windows windows) const;
  void Write(const std::string& recording, const ClusteredRecording& clustered);
  void Commit(const std::optional<Origin>& origin);

 private:
  struct LinkedSpeaker {
    std::string name;
    Voiceprint voice;
  };

  std::vector<std::string> Names(const std::string& recording, const std::vector<Voiceprint>& voices);
  // How far the score of two voices is above the threshold; not above 0 if they are not to be linked.
  double LinkGain(const Voiceprint& a, const Voiceprint& b) const;

  const TurnOptions& options_;
  const Verifier* verifier_;
  Clusterer clusterer_;
  std::optional<SpeakerIdentifier> identifier_;
  std::vector<LinkedSpeaker> linked_;  // The speakers of earlier recordings.
  int last_number_ = 0;
  TurnOutput output_;
  std::optional<TableWriter> vectors_;
};

}  // namespace timbre
