// Links from a page to the audio files that it is about.
#pragma once

#include <optional>
#include <string>

#include "table/script.h"

namespace timbre {

// A relative URL, so that the page and the audio can move together.
std::string UrlFrom(const std::string& page, const std::string& file);

// Makes players for the utterances of a wav.scp and its segments. Either name may be empty.
class UtterancePlayers {
 public:
  UtterancePlayers(std::string page, const std::string& wav_scp, const std::string& segments);

  // An HTML element, or nothing if the utterance is not in a plain file. No command of the list is run.
  std::string Of(const std::string& key) const;

 private:
  std::string page_;
  std::optional<Script> recordings_;
  std::optional<Script> segments_;
};

}  // namespace timbre
