// Enrolled speakers. docs/formats.md describes the file.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "decide/judge.h"

namespace timbre {

inline constexpr std::string_view kUnknownSpeaker = "unknown";

// It holds embeddings as the network gives them, so a new scoring chain needs no new enrolment.
struct Gallery {
  std::string identity;  // Of the model.
  Settings extraction;
  std::map<std::string, std::map<std::string, Voiceprint>> speakers;  // By name and utterance.

  static Gallery Read(const std::string& rxfilename);
  void Write(const std::string& wxfilename) const;

  // Throws unless `model` is the gallery's own, or its declared student, and `judge` extracts in the same way.
  // Windows are all speech, so for them voice activity does not count.
  void RequireModel(const Model& model, const Judge& judge, bool of_windows = false) const;
};

// A gallery that is ready to be searched. Thread-safe.
class Identifier {
 public:
  // Without a `threshold`, the chain gives one.
  Identifier(const Judge& judge, const Model& model, const std::string& gallery_rxfilename,
             std::optional<double> threshold, int num_threads, bool of_windows = false);

  const std::vector<std::string>& Speakers() const { return speakers_.names.Keys(); }
  // One for each speaker.
  std::vector<double> Scores(const std::string& key, const Voiceprint& print) const;
  // A best score below this is nobody's.
  double Threshold() const { return threshold_; }

 private:
  const Judge& judge_;
  Groups speakers_;
  Side enrolled_;
  double threshold_;
};

}  // namespace timbre
