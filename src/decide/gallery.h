// A gallery of enrolled speakers, and identification against it. docs/formats.md describes the file.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "decide/verifier.h"

namespace timbre {

inline constexpr std::string_view kUnknownSpeaker = "unknown";

// A gallery holds the network's raw embeddings, so a new scoring chain needs no new enrolment.
struct Gallery {
  Origin origin;
  std::map<std::string, std::map<std::string, Voiceprint>> speakers;  // By name and utterance.

  static Gallery Read(const std::string& rxfilename);
  // A new file is readable by its owner alone.
  void Write(const std::string& wxfilename) const;

  // Throws unless `verifier` has the gallery's network, or a declared student of it, and the same extraction options.
  // Diarization windows are all speech, so with `of_windows` the VAD options are not compared.
  void RequireModel(const Verifier& verifier, bool of_windows = false) const;
};

// Scores a voiceprint against every speaker of a gallery. Thread-safe.
class SpeakerIdentifier {
 public:
  // Without a `threshold`, the model's scoring chain supplies one. With no chain either, no match is accepted.
  SpeakerIdentifier(const Verifier& verifier, const std::string& gallery_rxfilename, std::optional<double> threshold,
                    int num_threads, bool of_windows = false);

  const std::vector<std::string>& Speakers() const { return speakers_.names.Keys(); }
  struct Match {
    double score;
    bool is_accepted;  // The score reaches the threshold, and the threshold is valid for this audio.
  };
  // Returns one match for each of Speakers().
  std::vector<Match> Matches(const std::string& key, const Voiceprint& print) const;
  // A voice whose best score is below the threshold is an unknown speaker.
  double Threshold() const { return threshold_; }

 private:
  const Verifier& verifier_;
  Groups speakers_;
  PreparedEmbeddings enrolled_;
  double threshold_;
  bool threshold_is_given_;
};

}  // namespace timbre
