#pragma once

#include <cstdint>

#include "feat/front_end.h"
#include "train/data/batch.h"
#include "train/options/train_options.h"

namespace timbre {

// Cuts chunks from a data directory's audio or stored features, and augments them. Thread-safe.
class ChunkMaker {
 public:
  // Throws if stored features are recorded as made by another front end, or are asked what only audio can do.
  ChunkMaker(const DataDir& data, const FrontEndOptions& front_end, ChunkOptions options);

  Batch MakeBatch(BatchPlan plan) const;

  // Whether the data are audio, and the features are of the kind that a DeviceFrontEnd makes.
  bool SuitsDevice() const;
  // Only decodes, resamples and draws.
  Batch MakeRawBatch(BatchPlan plan) const;

  const Augmenter& Augmentation() const { return augmenter_; }

 private:
  struct Chunk {
    Matrix features;
    bool is_whole;
  };
  // With whether it is the whole utterance.
  std::pair<Wave, bool> ReadWave(ChunkPlan& plan, int64_t frames) const;
  RawChunk Prepare(Wave wave, const ChunkPlan& plan, int64_t frames) const;
  std::string Describe(const ChunkPlan& plan) const;
  Chunk FromAudio(ChunkPlan& plan, int64_t frames) const;
  Chunk FromFeatures(ChunkPlan& plan, int64_t frames) const;

  const DataDir& data_;
  FrontEndOptions front_end_options_;
  FrontEnd front_end_;
  ChunkOptions options_;
  Augmenter augmenter_;
};

}  // namespace timbre
