#include "train/run/experiment.h"

#include "base/log.h"

namespace timbre {

namespace {

constexpr const char* kNewest = "checkpoint.ckpt";
constexpr const char* kPrevious = "previous.ckpt";
constexpr const char* kDamaged = "checkpoint.damaged";
constexpr const char* kNext = ".next.ckpt";

}  // namespace

void Experiment::Lock() {
  MakeDirectories(dir_);
  std::optional<Descriptor> lock = OpenLocked(Path(".lock"));
  if (!lock) throw Error("another nnet-train is writing {}. Wait for it, or choose another directory", Quote(Dir()));
  lock_ = std::move(*lock);
}

std::optional<Checkpoint> Experiment::ReadCheckpoint() {
  std::string problem = Path(kNewest) + " is missing";
  try {
    if (fs::exists(Path(kNewest))) return Checkpoint::Read(checkpoint_path_ = Path(kNewest));
  } catch (const LaterFormatError&) {
    throw;
  } catch (const Error& error) {
    problem = error.what();
    newest_is_damaged_ = true;
  }
  if (!fs::exists(Path(kPrevious))) {
    if (newest_is_damaged_)
      throw Error("{}. There is no earlier checkpoint: restore it, or choose another directory", problem);
    return std::nullopt;
  }
  Warn("{}. FALLING BACK to the checkpoint before it, {}", problem, Path(kPrevious));
  return Checkpoint::Read(checkpoint_path_ = Path(kPrevious));
}

void Experiment::WriteCheckpoint(const Checkpoint& checkpoint) {
  checkpoint.Write(Path(kNext));
  if (fs::exists(Path(kNewest)))
    fs::rename(Path(kNewest), Path(std::exchange(newest_is_damaged_, false) ? kDamaged : kPrevious));
  fs::rename(Path(kNext), Path(kNewest));
}

}  // namespace timbre
