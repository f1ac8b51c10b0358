// Turns one utterance into embeddings: selects its speech, cuts it into pieces or windows, and runs the network.
#pragma once

#include "audio/decoder.h"
#include "extract/extractor.h"
#include "extract/frame_reader.h"
#include "extract/speech.h"
#include "table/origin.h"

namespace timbre {

// Chooses which frames of an utterance are embedded.
struct SelectionOptions {
  std::optional<bool> detect_speech;  // Unset is false, unless the model's scoring chain says otherwise.
  double min_speech_seconds = 0;      // With detect_speech, less speech than this is an error.
  bool vad = false;
  VadOptions vad_options;
  double window_seconds = 0;
  double window_shift_seconds = 0;

  void Register(Options& options);
  void RegisterVad(Options& options);
  // Throws a UsageError if the options do not fit one another, or the network.
  void Validate(const Extractor& extractor) const;
};

// Returns the origin of the embeddings that `model` gives at `position`, which is empty for the default.
Origin OriginOf(const Model& model, const std::string& position, SelectionOptions selection);

// Whether the model has a scoring chain that was fitted on detected speech.
bool WasDeployedOnSpeech(const Model& model);

// Thrown when speech detection finds too little speech.
class TooLittleSpeech : public Error {
 public:
  TooLittleSpeech(double found_seconds, double needed_seconds)
      : Error("too little speech: found {:.2f} s, and it takes {:.2f} s. Give a recording with more",
              std::floor(100 * found_seconds + 1e-6) / 100, needed_seconds) {}
};

struct Embedding {
  std::string key;
  Vector values;
};

// An utterance that is being embedded, in memory that does not grow with its length. Its last pieces may be left
// waiting, so that they can be batched with the pieces of other utterances.
class PendingUtterance {
 public:
  // Both constructors throw if the utterance can give no meaningful embedding.
  PendingUtterance(const Extractor& extractor, const SelectionOptions& options, const std::string& key, Speech speech,
                   const ChannelOptions& channels);
  PendingUtterance(const Extractor& extractor, const SelectionOptions& options, const Wave& wave,
                   const std::string& key = {});

  // The duration of the detected speech, or without detection, of all the audio.
  double Seconds() const { return seconds_; }
  // The bandwidth of the detected speech; 0 without detection.
  double BandwidthHz() const { return bandwidth_hz_; }
  // The normalised features of the pieces that have yet to go through the network.
  const std::vector<Matrix>& Waiting() const { return waiting_; }
  int64_t WaitingFrames() const { return waiting_frames_; }
  static void RunWaiting(const Extractor& extractor, std::span<PendingUtterance> utterances, int num_threads);
  // On this utterance's share of the extractor's threads.
  void RunWaiting(const Extractor& extractor);

  // Returns one embedding, or one per window. No piece may still be waiting. Throws if the network overflowed.
  std::vector<Embedding> Embeddings() const;
  // Runs the waiting pieces through the network, and returns the first embedding.
  Vector Finish(const Extractor& extractor);

 private:
  struct Piece {
    std::string key;  // Adjacent pieces with the same key are averaged.
    int64_t frames;
    Vector values;
  };

  void ReadAudio(const Extractor& extractor, const SelectionOptions& options, const std::string& key, AudioView audio,
                 SharedThreads::Share& threads);
  void Cut(const Extractor& extractor, const SelectionOptions& options, const std::string& key, FrameReader frames,
           SharedThreads::Share& threads);

  std::vector<Piece> pieces_;
  std::vector<Matrix> waiting_;  // The features of the last pieces in pieces_.
  int64_t waiting_frames_ = 0;
  double seconds_ = 0;
  double bandwidth_hz_ = 0;
};

}  // namespace timbre
