// The first step of diarization: finds speech, by a segmentation network or by energy, and the job of detect-speech.
#pragma once

#include "audio/decoder.h"
#include "audio/speech_detection.h"
#include "corpus/rttm.h"
#include "extract/segmenter.h"
#include "table/job.h"

namespace timbre {

struct SpeechFinderOptions {
  std::string segmentation;
  SpeechOptions energy;

  void Register(Options& options);
};

// A recording's speech. The network also tells local speakers apart.
struct FoundSpeech {
  std::vector<TimeSpan> spans;
  std::optional<std::vector<Turn>> local_turns;

  static FoundSpeech OfLocalTurns(std::vector<Turn> turns);
  // Leaves out turns too short to be a word.
  static FoundSpeech OfTracks(const std::vector<LocalTurn>& turns);
};

// Within a local speaker's talk, a pause up to this long is no end of a turn.
inline constexpr double kMaxPauseSeconds = 0.5;

// Thread-safe.
class SpeechFinder {
 public:
  // Options of the energy detector choose that detector. `embedder` may carry a network.
  explicit SpeechFinder(const SpeechFinderOptions& options, const Model& embedder = {});

  // Null for the energy detector.
  const Segmenter* Network() const { return segmenter_ ? &*segmenter_ : nullptr; }
  FoundSpeech Find(const AudioView& audio, int num_threads) const;

 private:
  SpeechOptions energy_;
  std::optional<Segmenter> segmenter_;
};

struct DetectionOptions {
  SpeechFinderOptions speech;
  bool local_speakers = false;
  ChannelOptions channels;
  JobOptions job;

  void Register(Options& options);
};

// Writes the speech of each recording in a table as a segments file, or its local speakers' turns as RTTM.
void DetectSpeechInTable(const std::string& rspecifier, DetectionOptions options, const std::string& wxfilename);

}  // namespace timbre
