// Enrolled speakers. docs/formats.md describes the file.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "decide/verifier.h"

namespace timbre {

inline constexpr std::string_view kUnknownSpeaker = "unknown";

// It holds embeddings as the network gives them, so a new scoring chain needs no new enrolment.
struct Gallery {
  Origin origin;
  std::map<std::string, std::map<std::string, Voiceprint>> speakers;  // By name and utterance.

  static Gallery Read(const std::string& rxfilename);
  // A new file is readable by its owner alone.
  void Write(const std::string& wxfilename) const;

  // Throws unless `verifier` has the gallery's own network, or its declared student, and extracts in the same way.
  // Windows are all speech, so for them voice activity does not count.
  void RequireModel(const Verifier& verifier, bool of_windows = false) const;
};

// A gallery that is ready to be searched. Thread-safe.
class Identifier {
 public:
  // Without a `threshold`, the chain gives one; and with no chain, nobody is named.
  Identifier(const Verifier& verifier, const std::string& gallery_rxfilename, std::optional<double> threshold,
             int num_threads, bool of_windows = false);

  const std::vector<std::string>& Speakers() const { return speakers_.names.Keys(); }
  struct Match {
    double score;
    bool may_name;  // The score reaches the threshold, and the threshold holds for this audio.
  };
  // One for each speaker.
  std::vector<Match> Matches(const std::string& key, const Voiceprint& print) const;
  // A best score below this is nobody's.
  double Threshold() const { return threshold_; }

 private:
  const Verifier& verifier_;
  Groups speakers_;
  PreparedEmbeddings enrolled_;
  double threshold_;
  bool threshold_is_given_;
};

}  // namespace timbre
