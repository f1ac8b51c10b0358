#pragma once

#include <cstdint>
#include <vector>

#include "corpus/data_dir.h"
#include "feat/front_end.h"
#include "train/train_options.h"

namespace timbre {

// All that decides one chunk.
struct ChunkPlan {
  const Utterance* utterance = nullptr;
  int64_t label = -1;  // -1: a speaker that the classifier does not have.
  double speed = 1;
  double position = 0.5;  // From 0, the utterance's first chunk, to 1, its last.
  uint64_t dither_seed = 0;
};

struct Batch {
  std::vector<ChunkPlan> plans;
  int64_t frames = 0;
  Matrix features;  // [chunks * frames, dim], normalised chunk by chunk.
};

// Cuts chunks from a data directory's audio or stored features. Thread-safe.
class ChunkMaker {
 public:
  // Throws if stored features are recorded as made by another front end.
  ChunkMaker(const DataDir& data, const FrontEndOptions& front_end, ChunkOptions options);

  Batch MakeBatch(std::vector<ChunkPlan> plans) const;

 private:
  Matrix FromAudio(const ChunkPlan& plan) const;
  Matrix FromFeatures(const ChunkPlan& plan) const;

  const DataDir& data_;
  FrontEndOptions front_end_options_;
  FrontEnd front_end_;
  ChunkOptions options_;
};

}  // namespace timbre
