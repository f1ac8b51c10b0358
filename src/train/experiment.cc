#include "train/experiment.h"

#include <fcntl.h>

#include <algorithm>

namespace timbre {

namespace {
constexpr const char* kLogName = "log/train.csv";
}

Experiment::Experiment(const std::string& dir) : dir_(dir) {
  MakeDirectories(Path("log"));
  std::optional<Descriptor> lock = WithContext(dir, [&] { return OpenLocked(Path(".lock")); });
  if (!lock) throw Error("another nnet-train is writing {}. Wait for it, or choose another directory", Quote(dir));
  lock_ = std::move(*lock);
}

void Experiment::OpenLog(int64_t length) {
  log_ = Descriptor(open(Path(kLogName).c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
  length = std::min<int64_t>(length, lseek(log_.Get(), 0, SEEK_END));
  if (log_.Get() < 0 || ftruncate(log_.Get(), length) != 0)
    throw Error("cannot write {}: {}", Quote(Path(kLogName)), SystemErrorText());
  if (length == 0)
    Append("step,epoch,learning_rate,margin,loss,accuracy,valid_loss,valid_accuracy,valid_eer,seconds\n");
}

int64_t Experiment::AppendToLog(const LogRow& row) {
  const auto columns = [](const Tally& tally) {
    return tally.chunks > 0 ? Format("{:.6g},{:.4f}", tally.MeanLoss(), tally.Accuracy()) : ",";
  };
  const Validation validation = row.validation.value_or(Validation{});
  return Append(Format("{},{:.4f},{:.6g},{:.4f},{},{},{},{:.1f}\n", row.step, row.epoch, row.learning_rate, row.margin,
                       columns(row.tally), columns(validation.tally),
                       validation.eer_percent ? Format("{:.4f}", *validation.eer_percent) : "", row.seconds));
}

int64_t Experiment::Append(const std::string& text) {
  if (dprintf(log_.Get(), "%s", text.c_str()) < 0)
    throw Error("cannot write {}: {}", Quote(Path(kLogName)), SystemErrorText());
  return lseek(log_.Get(), 0, SEEK_END);
}

}  // namespace timbre
