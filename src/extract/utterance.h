#pragma once

#include "audio/decoder.h"
#include "extract/extractor.h"
#include "extract/frame_reader.h"
#include "extract/speech.h"

namespace timbre {

// Which frames of an utterance give its embeddings.
struct SelectionOptions {
  bool vad = false;
  VadOptions voice;
  double window_seconds = 0;
  double window_shift_seconds = 0;

  void Register(Options& options);
  void RegisterVoice(Options& options);
  // Throws a UsageError if the options do not fit one another, or the network.
  void Validate(const Extractor& extractor) const;
};

struct Embedding {
  std::string key;
  Vector values;
};

// One item on its way through the network, in memory that does not grow with its length. Its last pieces may be left
// waiting, for an executor that is faster on the batches of many.
class PendingUtterance {
 public:
  // Both throw for one that can give no meaningful embedding.
  PendingUtterance(const Extractor& extractor, const SelectionOptions& options, const std::string& key, Speech speech,
                   const ChannelOptions& channels);
  PendingUtterance(const Extractor& extractor, const SelectionOptions& options, const Wave& wave);

  // Of all its audio, voiced or not.
  double Seconds() const { return seconds_; }
  int64_t WaitingFrames() const { return waiting_frames_; }
  static void RunWaiting(const Extractor& extractor, std::span<PendingUtterance> utterances, int num_threads);

  // One, or one for each window. Nothing may be waiting. Throws if the network overflowed.
  std::vector<Embedding> Embeddings() const;
  // Runs what waits, and gives the first.
  Vector Finish(const Extractor& extractor);

 private:
  struct Piece {
    std::string key;  // Neighbours with one key are averaged.
    int64_t frames;
    Vector values;
  };

  void ReadAudio(const Extractor& extractor, const SelectionOptions& options, const std::string& key,
                 const FrameReader::Samples& samples, int64_t num_samples, double rate);
  void Cut(const Extractor& extractor, const SelectionOptions& options, const std::string& key, FrameReader frames);

  std::vector<Piece> pieces_;
  std::vector<Pieces> waiting_;  // The features of the last of pieces_.
  int64_t waiting_frames_ = 0;
  double seconds_ = 0;
};

}  // namespace timbre
