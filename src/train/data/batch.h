#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "corpus/augmenter.h"
#include "corpus/data_dir.h"
#include "feat/spec_augment.h"
#include "table/matrix.h"

namespace timbre {

// All that decides one chunk.
struct ChunkPlan {
  const Utterance* utterance = nullptr;
  int64_t label = -1;  // -1: a speaker that the classifier does not have.
  double speed = 1;
  double position = 0.5;                     // From 0, the utterance's first chunk, to 1, its last.
  uint64_t seed = 0;                         // Of dither and augmentation.
  std::shared_ptr<const std::string> bytes;  // The utterance, if it has been read from its shard.
  double start_seconds = 0;                  // Where in the utterance the chunk starts, once it is cut.
};

// A chunk's audio and all its random draws, from which a GPU makes the features.
struct RawChunk {
  Vector samples;
  Effects effects;
  Vector dither;  // Empty if there is none.
  int64_t frames = 0;
  SpecMasks masks;
};

struct BatchPlan {
  std::vector<ChunkPlan> chunks;
  int64_t frames = 0;
  std::vector<int64_t> other_labels;  // Of the step's chunks that other ranks have.
};

struct Batch : BatchPlan {
  Matrix features;                    // [chunks * frames, dim], normalised chunk by chunk.
  std::vector<RawChunk> raw;          // In place of the features, if the device makes those.
  Matrix teacher_features;            // The same for a teacher with another front end.
  std::vector<int64_t> whole_frames;  // Of each chunk that is a whole utterance, its frames before repeating; else 0.
  std::map<std::string, std::vector<int64_t>> head_labels;  // -1 where there is none.
  std::vector<std::vector<int64_t>> text_units;             // Empty where CTC does not apply.
  Matrix frame_targets;                                     // [chunks * output frames, labels]
};

}  // namespace timbre
