#include "train/run/train_log.h"

namespace timbre {

namespace {

int64_t KeptBytes(const std::string& dir, int64_t csv_bytes) {
  MakeDirectories(dir);
  return fs::exists(dir + "/train.csv") ? std::min<int64_t>(csv_bytes, fs::file_size(dir + "/train.csv")) : 0;
}

std::string CsvLine(const LogRow& row) {
  const auto columns = [](const Tally& tally) {
    return tally.chunks > 0 ? Format("{:.6g},{:.4f}", tally.MeanLoss(), tally.Accuracy()) : ",";
  };
  const Tally& main = row.tallies.Main();
  const bool has_no_accuracy = main.chunks > 0 && row.tallies.speakers.chunks == 0;
  const Validation validation = row.validation.value_or(Validation{});
  return Format("{},{:.4f},{:.6g},{:.4f},{},{},{},{:.3f},{:.6g},{:.6g},{:.4f},{}\n", row.step, row.epoch,
                row.learning_rate, row.margin, has_no_accuracy ? Format("{:.6g},", main.MeanLoss()) : columns(main),
                columns(validation.tally), validation.eer_percent ? Format("{:.4f}", *validation.eer_percent) : "",
                row.seconds, row.gradient_norm, row.weight_norm, row.data_wait, row.skipped_steps);
}

std::map<std::string, double> Scalars(const LogRow& row) {
  std::map<std::string, double> scalars = {
      {"train/learning_rate", row.learning_rate}, {"train/margin", row.margin},
      {"train/gradient_norm", row.gradient_norm}, {"train/weight_norm", row.weight_norm},
      {"train/data_wait", row.data_wait},         {"train/skipped_steps", row.skipped_steps}};
  const auto add = [&](const std::string& group, const Tally& tally) {
    if (tally.chunks == 0) return;
    scalars[group + "/loss"] = tally.MeanLoss();
    scalars[group + "/accuracy"] = tally.Accuracy();
  };
  add("train", row.tallies.speakers);
  for (const auto& [head, tally] : row.tallies.heads) {
    if (tally.chunks > 0) scalars["heads/" + head] = tally.MeanLoss();
  }
  if (row.validation) {
    add("valid", row.validation->tally);
    if (row.validation->eer_percent) scalars["valid/eer"] = *row.validation->eer_percent;
  }
  return scalars;
}

}  // namespace

TrainLog::TrainLog(const std::string& dir, int64_t step, int64_t csv_bytes)
    : kept_bytes_(KeptBytes(dir, csv_bytes)),
      csv_(Output::InPlace(dir + "/train.csv", kept_bytes_)),
      events_(dir, step + 1) {
  if (kept_bytes_ > 0) return;
  csv_->Write(
      "step,epoch,learning_rate,margin,loss,accuracy,valid_loss,valid_accuracy,valid_eer,seconds,"
      "gradient_norm,weight_norm,data_wait,skipped_steps\n");
  csv_->Flush();
}

void TrainLog::Write(const LogRow& row) {
  csv_->Write(CsvLine(row));
  csv_->Flush();
  events_.Write(row.step, Scalars(row));
}

}  // namespace timbre
