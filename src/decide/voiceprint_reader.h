#pragma once

#include <functional>
#include <string>

#include "decide/verifier.h"

namespace timbre {

// `speech` below is a table of audio, features or embeddings, a data directory, or one recording.
struct VoiceprintOptions {
  VerifierOptions verifier;
  JobOptions job;
  std::string segments;
  bool allow_whole_audio = false;

  void Register(Options& options);
};

bool IsDirectory(const std::string& name);

// Calls `use(key, voiceprint)` in order. An item of a table with too little speech is a bad item, or if `skip` is set,
// goes to `skip(key, reason)`.
void ForEachVoiceprint(const Verifier& verifier, const VoiceprintOptions& options, std::string speech,
                       const std::function<void(const std::string&, const Voiceprint&)>& use,
                       const std::function<void(const std::string&, const std::string&)>& skip = {});

}  // namespace timbre
