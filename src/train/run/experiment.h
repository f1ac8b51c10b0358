#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "base/file.h"
#include "train/run/checkpoint.h"

namespace timbre {

// The directory of one training run, and its checkpoints.
class Experiment {
 public:
  explicit Experiment(const std::string& dir) : dir_(dir) {}

  // Creates and locks the directory. Throws if another run holds the lock.
  void Lock();

  std::string Dir() const { return dir_; }
  std::string Path(const std::string& name) const { return dir_ / name; }

  // Reads the newest intact checkpoint, and warns if it falls back to the previous one. Throws if all are damaged.
  std::optional<Checkpoint> ReadCheckpoint();
  // The path that ReadCheckpoint read.
  const std::string& CheckpointPath() const { return checkpoint_path_; }
  // Keeps the previous checkpoint as well.
  void WriteCheckpoint(const Checkpoint& checkpoint);

 private:
  std::filesystem::path dir_;
  Descriptor lock_;
  std::string checkpoint_path_;
  bool newest_is_damaged_ = false;
};

}  // namespace timbre
