#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "extract/executors.h"
#include "extract/segmenter.h"
#include "extract/shared_threads.h"

namespace timbre {

namespace engine {
class Program;
}

struct ExtractorOptions {
  ComputeOptions compute;
  std::string position;
  int batch_size = 32;
  double max_seconds = 180;
  double piece_seconds = 30;
  ExecutorKind executor = ExecutorKind::kAuto;

  void Register(Options& options);
  // Registers only the position, the device, the precision and the executor.
  void RegisterNetwork(Options& options);
};

struct FrameSpan {
  int64_t first;
  int64_t count;
};

// True if all frames are equal, as in digital silence. False for a single frame.
bool EveryFrameIsTheSame(const Matrix& features);

// Throws if an utterance has fewer frames than the network needs.
void RequireFrames(int64_t frames, int64_t needed);

// Computes embeddings with a model's network and front end. PendingUtterance prepares its input. Thread-safe.
class Extractor {
 public:
  // The utterances that are embedded at one time share `num_threads`. Throws if the position has a vector per frame,
  // not an embedding.
  Extractor(const Model& model, ExtractorOptions options, int num_threads = 1);

  const FeatureOptions& Features() const { return front_end_options_.features; }
  const FrontEnd& FeatureFrontEnd() const { return front_end_; }
  const FrontEndOptions& FrontEndSettings() const { return front_end_options_; }
  const ExtractorOptions& Settings() const { return options_; }
  const Executor& Network() const { return *executor_; }
  // Null if LibTorch runs the network.
  const engine::Program* Engine() const;
  int64_t Dim() const { return dim_; }
  SharedThreads& Threads() const { return *threads_; }

  int64_t MinFrames() const { return min_frames_; }
  // Converts a limit in feature frames to this model's frames, which are single samples for a waveform model.
  int64_t FrameLimit(int64_t frames) const { return Features().IsWaveform() ? 160 * frames : frames; }
  // Returns the whole utterance as one piece, or splits a long utterance: as the front end says, or else evenly.
  std::vector<FrameSpan> PiecesOf(int64_t frames) const;

  // Returns an embedding for each piece of normalised features. Pieces of similar length run together, in batches that
  // do not depend on `num_threads`.
  std::vector<Vector> Embed(const std::vector<Matrix>& pieces, int num_threads) const;

  // The speech in `audio`, by energy and pitch. A model that carries a detector keeps only what that calls speech too.
  std::vector<TimeSpan> FindSpeech(const AudioView& audio, int num_threads) const;

 private:
  ExtractorOptions options_;
  FrontEndOptions front_end_options_;
  FrontEnd front_end_;
  int64_t min_frames_;
  int64_t dim_;
  std::unique_ptr<Executor> executor_;
  std::unique_ptr<SharedThreads> threads_;
  std::optional<Segmenter> detector_;
  std::unique_ptr<std::mutex> gpu_ = std::make_unique<std::mutex>();
};

}  // namespace timbre
