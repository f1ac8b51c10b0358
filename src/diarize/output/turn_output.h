// Writes who spoke when: as RTTM or JSON, and as a page on which a click plays a turn.
#pragma once

#include "base/options.h"
#include "corpus/rttm.h"

namespace timbre {

struct TurnOutputOptions {
  enum class FileFormat { kAuto, kRttm, kJson };

  FileFormat format = FileFormat::kAuto;
  bool exclusive = false;
  std::string report;

  void Register(Options& options);
  bool WritesJson(const std::string& wxfilename) const;
};

class TurnOutput {
 public:
  // `has_names` says whether speakers may have other names than speaker1, speaker2 and so on.
  TurnOutput(const TurnOutputOptions& options, const std::string& wxfilename, bool has_names);

  // `audio_path` is the file for the page to play; it may be empty.
  void Write(const std::string& recording, std::vector<Turn> turns, const std::string& audio_path);
  void Commit();

 private:
  TurnOutputOptions options_;
  bool is_json_;
  Output output_;
  std::optional<Output> page_;
  std::string page_body_;
  std::vector<std::pair<std::string, std::vector<Turn>>> recordings_;  // For JSON, which is written at the end.
};

}  // namespace timbre
