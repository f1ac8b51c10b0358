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

  // Makes the directory. Throws if another run writes it.
  void Lock();

  std::string Dir() const { return dir_; }
  std::string Path(const std::string& name) const { return dir_ / name; }

  // The newest checkpoint that is whole, with a warning if that is not the newest. Throws if all are damaged.
  std::optional<Checkpoint> ReadCheckpoint();
  // Where that came from.
  const std::string& ReadFrom() const { return read_from_; }
  // Keeps the one before as well.
  void WriteCheckpoint(const Checkpoint& checkpoint);

 private:
  std::filesystem::path dir_;
  Descriptor lock_;
  std::string read_from_;
  bool newest_is_damaged_ = false;
};

}  // namespace timbre
