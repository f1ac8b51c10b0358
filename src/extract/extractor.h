#pragma once

#include <memory>
#include <string>
#include <vector>

#include "graph/executor.h"
#include "graph/model.h"

namespace timbre {

struct ExtractorOptions {
  ComputeOptions compute;
  std::string position;
  int batch_size = 32;
  double max_seconds = 180;
  double piece_seconds = 30;

  void Register(Options& options);
};

// An utterance as the network takes it: normalised features, in one piece unless it is very long.
using Pieces = std::vector<Matrix>;

// Takes audio or features to embeddings with one model. Thread-safe.
class Extractor {
 public:
  Extractor(const Model& model, ExtractorOptions options);

  const FeatureOptions& Features() const { return front_end_options_.features; }
  const Executor& Network() const { return *executor_; }

  // Both throw for an utterance that can give no meaningful embedding.
  Pieces Prepare(Wave wave, const std::string& key) const;
  Pieces Prepare(Matrix features) const;

  // Runs pieces of like length together. The batches, and so the bits, do not depend on `num_threads`.
  std::vector<Vector> Embed(const std::vector<Pieces>& utterances, int num_threads) const;

 private:
  ExtractorOptions options_;
  FrontEndOptions front_end_options_;
  FrontEnd front_end_;
  int64_t min_frames_;
  int64_t dim_;
  std::unique_ptr<Executor> executor_;
};

}  // namespace timbre
