// A training batch, and the plan from which it is made.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "corpus/augmenter.h"
#include "corpus/data_dir.h"
#include "feat/spec_augment.h"
#include "table/matrix.h"

namespace timbre {

// Everything that determines one training chunk.
struct ChunkPlan {
  const Utterance* utterance = nullptr;
  int64_t label = -1;  // -1 for a speaker that the classifier does not have.
  double speed = 1;
  double position = 0.5;     // 0 is the utterance's first chunk, and 1 its last.
  uint64_t seed = 0;         // Seeds dither and augmentation.
  double start_seconds = 0;  // The chunk's start in the utterance, set when it is cut.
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
  std::vector<int64_t> other_labels;  // The labels of the other ranks' chunks in this step.
};

struct Batch : BatchPlan {
  Matrix features;                    // [chunks * frames, dim], normalised chunk by chunk.
  std::vector<RawChunk> raw;          // Replaces `features` if the device computes them.
  Matrix teacher_features;            // Like `features`, for a teacher with another front end.
  std::vector<int64_t> whole_frames;  // A chunk's frames before repetition if it is a whole utterance; else 0.
  std::map<std::string, std::vector<int64_t>> head_labels;  // -1 where there is none.
  std::vector<std::vector<int64_t>> text_units;             // Empty where CTC does not apply.
  Matrix frame_targets;                                     // [chunks * output frames, labels]
};

}  // namespace timbre
