// The jobs of enroll-speakers and identify-speaker: changing a gallery, listing it, and searching it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "decide/voiceprint_reader.h"

namespace timbre {

struct EnrolmentOptions : VoiceprintOptions {
  std::string utt2spk;
  std::string speaker;

  void Register(Options& options);
};

// Creates the gallery, or adds to it. An utterance that is already enrolled is replaced.
void Enroll(const Model& model, const EnrolmentOptions& options, const std::string& speech,
            const std::string& gallery_path);
void RemoveSpeakers(const std::vector<std::string>& names, const std::string& gallery_path);
// Returns a line for each speaker: its name, its number of utterances, and their total seconds.
std::string ListSpeakers(const std::string& gallery_rxfilename);

struct IdentificationOptions : VoiceprintOptions {
  int top = 3;
  std::optional<double> threshold;
  bool as_json = false;

  void Register(Options& options);
};

// Writes a line for each utterance: its key, its speaker or "unknown", and the best names, each with its score.
// With `as_json` each line is a JSON object, whose "speaker" is null for an unknown voice.
void Identify(const Model& model, const IdentificationOptions& options, const std::string& gallery_rxfilename,
              const std::string& speech, const std::string& wxfilename);

}  // namespace timbre
