#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "train/data/batch.h"
#include "train/data/batch_share.h"
#include "train/options/train_options.h"

namespace timbre {

// Chooses each step's chunks from the seed, the step and the data's index alone. An epoch makes chunks_per_utterance
// passes, each of as many chunks as there are utterances, and fills its last batch from one more pass.
class Sampler {
 public:
  // Throws if the data cannot be trained on as the options ask.
  Sampler(const DataDir& data, ChunkOptions options, BatchShare share = {});

  // Restricts sampling to each speaker's even (`parity` 0) or odd (`parity` 1) utterances.
  void KeepToHalf(int parity);

  // The class names: the speakers, and "sp0.9-speaker" and so on for each other speed.
  const std::vector<std::string>& Labels() const { return labels_; }
  int64_t StepsPerEpoch() const;

  // Plans this rank's chunks. It is fast only if steps come in order.
  BatchPlan Plan(int64_t step);

 private:
  void StartPass(int64_t epoch, int64_t pass);
  std::vector<std::vector<int32_t>> ItemsBySpeaker() const;
  std::vector<int32_t> BalancedItems(Random random) const;
  void ShuffleNearShardOrder(Random random);
  int64_t Frames(int64_t step) const;

  const DataDir& data_;
  ChunkOptions options_;
  std::vector<bool> owned_;
  std::vector<std::string> labels_;
  std::vector<std::vector<int64_t>> label_by_speed_and_speaker_;
  std::vector<int32_t> substitutes_;  // After KeepToHalf, the utterance that is drawn in place of each one.
  std::vector<int32_t> order_;
  int64_t next_step_ = -1;
};

}  // namespace timbre
