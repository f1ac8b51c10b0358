// Targets for a network's frame output, from the data directory's `rttm`. The output has a channel for each name in
// that file, and a channel's target is 1 for the frames whose centre lies in a turn of that name.
// For a segmentation network the names are speakers, and the targets are powerset classes, in each order of a chunk's.
#pragma once

#include "corpus/rttm.h"
#include "graph/model.h"
#include "graph/powerset.h"
#include "train/data/batch.h"

namespace timbre {

class FrameTargets {
 public:
  // Throws if the model has no frame output, or if the file does not fit that output or the data.
  FrameTargets(const DataDir& data, const Model& model);

  // The name of each channel: the model's frame labels, or else the file's names in sorted order.
  const std::vector<std::string>& Labels() const { return labels_; }
  uint64_t Fingerprint() const { return fingerprint_; }
  // Sets batch.frame_targets. Thread-safe.
  void AddTo(Batch& batch) const;

 private:
  // For each name with a turn in the chunk, whether each output frame lies in one.
  std::map<std::string, std::vector<bool>> ActiveFrames(const Batch& batch, int64_t item) const;

  const DataDir& data_;
  std::optional<Powerset> powerset_;
  ByRecording<Turn> turns_;
  std::vector<std::pair<const std::vector<Turn>*, double>> sources_;  // Each utterance's turns and start time.
  std::vector<std::string> labels_;
  TimeAxis axis_;
  FrameTimes times_{};
  uint64_t fingerprint_ = 0;
};

}  // namespace timbre
