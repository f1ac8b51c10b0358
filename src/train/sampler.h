#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "train/chunks.h"

namespace timbre {

// Chooses each step's chunks from the seed, the step and the data's index alone. An epoch visits every utterance
// chunks_per_utterance times in shuffled order, and fills its last batch by starting over.
class Sampler {
 public:
  // Throws if the data cannot be trained on as the options ask.
  Sampler(const DataDir& data, ChunkOptions options);

  // The speakers, and "sp0.9-speaker" and so on for each other speed.
  const std::vector<std::string>& Labels() const { return labels_; }
  int64_t StepsPerEpoch() const;

  std::vector<ChunkPlan> Plan(int64_t step);

 private:
  const Utterance& UtteranceAt(int64_t epoch, int64_t place);

  const DataDir& data_;
  ChunkOptions options_;
  std::vector<std::string> labels_;
  std::vector<std::vector<int64_t>> label_by_speed_and_speaker_;
  std::pair<int64_t, int64_t> ordered_round_ = {-1, -1};
  std::vector<int32_t> order_;
};

}  // namespace timbre
