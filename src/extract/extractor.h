#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "extract/executors.h"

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
  // Only the position, and where and how the network computes.
  void RegisterNetwork(Options& options);
};

struct FrameSpan {
  int64_t first;
  int64_t count;
};

// As in digital silence. False for a single frame.
bool EveryFrameIsTheSame(const Matrix& features);

// Throws if an utterance has fewer frames than the network needs.
void RequireFrames(int64_t frames, int64_t needed);

// A model's network and front end, ready to give embeddings. PendingUtterance makes its input. Thread-safe.
class Extractor {
 public:
  // `num_threads` pack the weights. Throws for a position that keeps its frames.
  Extractor(const Model& model, ExtractorOptions options, int num_threads = 1);

  const FeatureOptions& Features() const { return front_end_options_.features; }
  const FrontEnd& Front() const { return front_end_; }
  Normalization Normalizes() const { return front_end_options_.normalization; }
  const ExtractorOptions& Settings() const { return options_; }
  const Executor& Network() const { return *executor_; }
  // Null if LibTorch runs the network.
  const engine::Program* Engine() const;
  int64_t Dim() const { return dim_; }

  int64_t MinFrames() const { return min_frames_; }
  // A limit that is meant for frames of features, in this model's frames, which may be single samples.
  int64_t FrameLimit(int64_t frames) const { return Features().IsWaveform() ? 160 * frames : frames; }
  // The whole, or the even pieces of a long utterance.
  std::vector<FrameSpan> PiecesOf(int64_t frames) const;

  // An embedding for each piece of normalised features. Pieces of like length run together, in batches that do not
  // depend on `num_threads`.
  std::vector<Vector> Embed(const std::vector<Matrix>& pieces, int num_threads) const;

 private:
  ExtractorOptions options_;
  FrontEndOptions front_end_options_;
  FrontEnd front_end_;
  int64_t min_frames_;
  int64_t dim_;
  std::unique_ptr<Executor> executor_;
  std::unique_ptr<std::mutex> gpu_ = std::make_unique<std::mutex>();
};

}  // namespace timbre
