#pragma once

#include <cstdint>

#include "corpus/shard_reader.h"
#include "feat/front_end.h"
#include "train/data/batch.h"
#include "train/options/train_options.h"

namespace timbre {

// Cuts chunks from a data directory's audio or stored features, and augments them. Thread-safe.
class ChunkMaker {
 public:
  // Throws if stored features come from another front end, or if the options need audio and the data have none.
  ChunkMaker(const DataDir& data, const FrontEndOptions& front_end, ChunkOptions options);

  Batch MakeBatch(BatchPlan plan) const;

  // True if the data are audio and a DeviceFrontEnd can compute the features.
  bool SuitsDevice() const;
  // Only decodes, resamples and draws the augmentation. A DeviceFrontEnd does the rest.
  Batch MakeRawBatch(BatchPlan plan) const;

  const Augmenter& Augmentation() const { return augmenter_; }

 private:
  void Prefetch(const BatchPlan& plan) const;
  // In the pairs below, the bool is true if the chunk is the whole utterance.
  std::pair<Wave, bool> ReadWave(ChunkPlan& plan, int64_t frames) const;
  RawChunk Prepare(Wave wave, const ChunkPlan& plan, int64_t frames) const;
  std::string Describe(const ChunkPlan& plan) const;
  std::pair<Matrix, bool> FromAudio(ChunkPlan& plan, int64_t frames) const;
  std::pair<Matrix, bool> FromFeatures(ChunkPlan& plan, int64_t frames) const;

  const DataDir& data_;
  FrontEndOptions front_end_options_;
  FrontEnd front_end_;
  ChunkOptions options_;
  Augmenter augmenter_;
  ShardReader shards_;
};

}  // namespace timbre
