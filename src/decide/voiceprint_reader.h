// Reads voiceprints from a table of audio, features or embeddings, from a data directory, or from one recording.
#pragma once

#include <functional>
#include <string>

#include "decide/verifier.h"

namespace timbre {

struct VoiceprintOptions {
  VerifierOptions verifier;
  JobOptions job;
  std::string segments;
  bool allow_whole_audio = false;

  void Register(Options& options);
};

bool IsDirectory(const std::string& name);

// Calls `use(key, voiceprint)` for each item of `speech`, in order. A table's item with too little speech is a bad
// item, or goes to `skip(key, reason)` if that is set.
void ForEachVoiceprint(const Verifier& verifier, const VoiceprintOptions& options, std::string speech,
                       const std::function<void(const std::string&, const Voiceprint&)>& use,
                       const std::function<void(const std::string&, const std::string&)>& skip = {});

}  // namespace timbre
