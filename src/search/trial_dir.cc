#include "search/trial_dir.h"

#include <boost/describe.hpp>

#include "base/csv.h"
#include "base/input.h"
#include "base/json.h"
#include "base/output.h"

namespace timbre::search {

BOOST_DESCRIBE_STRUCT(Costs, (), (parameters, operations, latency_ms))
BOOST_DESCRIBE_STRUCT(TrialOutcome, (), (eer, epochs, error))
BOOST_DESCRIBE_STRUCT(TrialRecord, (), (task, costs, rungs))

namespace {

constexpr const char* kVersionKey = "timbre_trial_version";
constexpr int kFormatVersion = 1;

TrialOutcome BestValidation(const std::string& path) {
  CsvReader rows(path);
  rows.ReadHeader();
  TrialOutcome outcome;
  while (rows.Next()) {
    outcome.epochs = WithContext(rows.Lines().Where(), [&] { return ParseNumber<double>(rows.Field("epoch")); });
    if (rows.Field("valid_eer").empty()) continue;
    const auto eer = ParseNumber<double>(rows.Field("valid_eer"));
    outcome.eer = std::min(outcome.eer.value_or(eer), eer);
  }
  if (!outcome.eer) outcome.error = "training ended before its first validation";
  return outcome;
}

}  // namespace

TrialDir::TrialDir(fs::path dir, const std::string& task) : dir_(std::move(dir)), record_{task} {
  const std::string path = dir_ / "metrics.json";
  if (!fs::exists(path)) return;
  TrialRecord stored;
  WithContext(path, [&] {
    ReadVersionedJson(Input(path).ReadRest(), kVersionKey, kFormatVersion, "a trial's metrics",
                      [&](const json::value& root) { stored = json::value_to<TrialRecord>(root.at("trial")); });
  });
  if (stored.task == task) {
    record_ = stored;
  } else if (fs::exists(dir_ / "checkpoint.ckpt")) {
    throw Error(
        "{} was trained with other settings, models or data, or bred from other results. Undo that change, remove the "
        "folder to have it trained anew, or search in another directory with --from",
        Quote(dir_.string()));
  }
}

void TrialDir::WriteConfig(const Candidate& candidate) const {
  MakeDirectories(dir_);
  WriteWholeFile(dir_ / "trial.conf", candidate.Text());
}

void TrialDir::Prepare(const Candidate& candidate, const Model& model, const std::vector<std::string>& command) {
  MakeDirectories(dir_ / "log");
  Save();
  fs::remove(dir_ / ".status");
  // The command line holds all the settings, so no stored ones may apply.
  fs::remove(dir_ / "train.conf");
  if (const auto network = candidate.Network()) WriteWholeFile(dir_ / "nnet.config", network->Text());
  model.ToFile().Write(dir_ / "init.mdl");
  WriteWholeFile(dir_ / "train.sh",
                 Format("cd {} && exec {}\n", ShellQuote(fs::current_path().string()), AsShellLine(command)));
}

std::optional<int> TrialDir::Status() const {
  if (!fs::exists(dir_ / ".status")) return std::nullopt;
  return ParseNumber<int>(Trim(Input(dir_ / ".status").ReadRest()));
}

TrialOutcome TrialDir::ReadOutcome() const {
  const std::optional<int> status = Status();
  if (!status) return {.error = "its job was killed"};
  if (*status == 0) return BestValidation(dir_ / "log/train.csv");
  return {.error = Format("nnet-train ended with status {}. See {}", *status, (dir_ / "log/train.log").string())};
}

void TrialDir::Add(const TrialOutcome& outcome) {
  record_.rungs.push_back(outcome);
  Save();
}

void TrialDir::Save() const {
  const json::object root = {{kVersionKey, kFormatVersion}, {"trial", json::value_from(record_)}};
  WriteWholeFile(dir_ / "metrics.json", json::serialize(root) + "\n");
}

}  // namespace timbre::search
