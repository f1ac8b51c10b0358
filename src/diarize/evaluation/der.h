// Scores RTTM files by the diarization error rate (DER), and by DIHARD's Jaccard error rate (JER).
#pragma once

#include <map>
#include <string>

#include "base/options.h"
#include "corpus/rttm.h"

namespace timbre {

struct DerOptions {
  double collar_seconds = 0;
  bool ignore_overlaps = false;
  std::string uem;

  void Register(Options& options);
};

// Times are in seconds, and overlapped speech counts once for each speaker.
struct DiarizationErrors {
  double speech = 0;
  double missed = 0;
  double false_alarm = 0;
  double confused = 0;
  double jaccard_sum = 0;  // Summed over the reference's speakers, with no collar, and with overlaps.
  int64_t num_speakers = 0;
  int64_t num_found = 0;

  void Add(const DiarizationErrors& other);
  // Returns `seconds` as a percentage of `speech`. With no speech, any error counts as 100.
  double Percent(double seconds) const;
  double DerPercent() const { return Percent(missed + false_alarm + confused); }
  double JerPercent() const;
  std::string Describe() const;
};

struct ScoredRecording {
  std::vector<Turn> reference;
  std::vector<Turn> hypothesis;
  DiarizationErrors errors;
  std::map<std::string, std::string> mapping;  // From the hypothesis's names to the reference's.
};

struct ScoredRecordings {
  std::map<std::string, ScoredRecording> recordings;
  DiarizationErrors total;

  static ScoredRecordings Score(const DerOptions& options, const std::string& reference_rxfilename,
                                const std::string& hypothesis_rxfilename);
  std::string AsText(bool per_recording) const;
  std::string AsJson() const;
};

}  // namespace timbre
