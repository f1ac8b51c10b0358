#include "search/trial_runner.h"

#include <cmath>
#include <csignal>

#include "base/input.h"
#include "base/log.h"
#include "base/output.h"
#include "base/random.h"
#include "corpus/data_check.h"
#include "corpus/data_select.h"
#include "corpus/egs.h"
#include "graph/graph_json.h"

namespace timbre::search {

namespace {

void HoldOut(const std::string& data_dir, int64_t count, const std::string& train, const std::string& valid) {
  constexpr int64_t kMostByDefault = 100;
  if (IsEgsDir(data_dir)) throw UsageError("speakers cannot be held out of egs. Give --valid-data");
  if (std::error_code absent; fs::equivalent(data_dir, train, absent) || fs::equivalent(data_dir, valid, absent))
    throw UsageError("the search would replace {}. Give --valid-data, or another directory", Quote(data_dir));
  const DataLists all = ReadValidLists(data_dir);
  const int64_t speakers = std::ssize(all.Speakers());
  if (count == 0) count = std::clamp<int64_t>(speakers / 5, 2, kMostByDefault);
  if (count < 2 || speakers - count < 2) {
    throw Error("cannot hold {} of the {} speakers of {} out: training and validation each need two. Give --valid-data",
                count, speakers, Quote(data_dir));
  }
  const DataLists held_out = Subset(all, {.num_speakers = count});
  Complement(all, held_out).Write(train);
  held_out.Write(valid);
}

// Throws if a job was stopped by a signal or none ran, since neither should be recorded as a failed trial.
void RequireJobsFinished(const std::vector<const TrialDir*>& launched) {
  constexpr int kSignalStatusBase = 128;
  const auto has_status = [](const TrialDir* dir) { return dir->Status().has_value(); };
  const auto was_stopped = [](const TrialDir* dir) {
    return dir->Status() == kSignalStatusBase + SIGTERM || dir->Status() == kSignalStatusBase + SIGINT;
  };
  if (std::ranges::none_of(launched, has_status) || std::ranges::any_of(launched, was_stopped))
    throw Error("the trials' jobs were stopped, or could not run. The same command goes on from there");
}

}  // namespace

TrialRunner::TrialRunner(const SearchOptions& options, const std::string& data_dir, const std::string& exp_dir)
    : options_(options),
      dir_(fs::absolute(exp_dir)),
      launcher_(dir_, options.launcher, options.num_threads),
      train_data_(data_dir),
      valid_data_(options.valid_data) {
  if (valid_data_.empty())
    HoldOut(data_dir, options.valid_speakers, train_data_ = dir_ / "search-split/train",
            valid_data_ = dir_ / "search-split/valid");
  const DataDir valid = DataDir::Read(valid_data_, InputKind::kAuto);
  valid_speakers_.insert(valid.speakers.begin(), valid.speakers.end());
  data_fingerprints_ =
      Format("{} {}", DataDir::Read(train_data_, InputKind::kAuto, /*labels_optional=*/true).Fingerprint(),
             valid.Fingerprint());
}

// Latencies are cached on disk: a measurement differs each time, and a rerun must make the same choices.
Costs TrialRunner::CostsOf(const Model& model) const {
  Costs costs = Costs::Of(model);
  const Budget& budget = options_.budget;
  if (!budget.Allows(costs) || (budget.max_latency_ms == 0 && options_.cost != SearchOptions::Cost::kLatency))
    return costs;
  const std::string what = Format("{} {} {} {}", GraphToJson(model.graph), static_cast<int>(budget.latency.precision),
                                  budget.latency.seconds, model.front_end.features.FrameShift());
  const fs::path path = dir_ / "latencies" / Format("{:016x}", StableHash(what));
  MakeDirectories(path.parent_path());
  if (!fs::exists(path)) WriteWholeFile(path, Format("{:.4g}\n", budget.LatencyOf(model)));
  costs.latency_ms = WithContext(path, [&] { return ParseNumber<double>(Trim(Input(path).ReadRest())); });
  return costs;
}

double TrialRunner::BudgetShare(const Candidate& candidate) const {
  if (!options_.budget.IsSet()) return 0;
  Model model;
  try {
    model = candidate.Build(options_.strategy.seed);
  } catch (const Error&) {
    return 0;
  }
  return options_.budget.Usage(CostsOf(model));
}

void TrialRunner::WarnOfKnownSpeakers(const Model& model) const {
  const auto known =
      std::ranges::find_if(model.labels, [&](const auto& name) { return valid_speakers_.contains(name); });
  if (known != model.labels.end() && FirstMention("known speakers")) {
    Warn(
        "the EERs are optimistic: the starting model or the teacher was trained on validation speakers, such as {}. "
        "Give --valid-data with others",
        Quote(*known));
  }
}

std::vector<std::string> TrialRunner::Command(const TrialJob& job) const {
  std::vector<std::string> command = {Launcher::Tool("nnet-train"),
                                      "--join-ranks=false",
                                      Format("--seed={}", options_.strategy.seed),
                                      Format("--num-threads={}", options_.num_threads),
                                      "--valid-data=" + valid_data_,
                                      "--valid-metric=eer",
                                      "--keep-last=0",
                                      "--keep-best=0"};
  std::ranges::move(job.candidate.TrainingFlags(job.share), std::back_inserter(command));
  command.insert(command.end(), {dir_ / job.name / "init.mdl", train_data_, dir_ / job.name});
  return command;
}

std::pair<TrialDir, std::optional<TrialOutcome>> TrialRunner::Open(const TrialJob& job) const {
  Model model;
  Model teacher;
  std::vector<std::string> command;
  std::optional<TrialOutcome> failure;
  try {
    command = Command(job);
    model = job.candidate.Build(options_.strategy.seed);
    teacher = job.candidate.Teacher();
    if (!options_.budget.Allows(CostsOf(model))) throw Error("it is over the budget");
  } catch (const Error& error) {
    failure = {.error = error.what()};
  }
  WarnOfKnownSpeakers(model);
  WarnOfKnownSpeakers(teacher);
  // All rungs of a trial are one task, identified by the first rung's share of the epochs.
  const double first_share = job.share / std::pow(options_.strategy.halving_factor, job.rung);
  const std::string task = Format("{}{} {} {:.6g} {} {}", job.candidate.Text(), data_fingerprints_,
                                  options_.strategy.seed, first_share, IdentityOf(model), IdentityOf(teacher));
  TrialDir dir(dir_ / job.name, Format("{:016x}", StableHash(task)));
  if (!failure) dir.SetCosts(CostsOf(model));
  if (std::ssize(dir.Record().rungs) > job.rung) return {dir, dir.Record().rungs[job.rung]};
  dir.WriteConfig(job.candidate);
  if (!failure) dir.Prepare(job.candidate, model, command);
  return {dir, failure};
}

std::vector<TrialRecord> TrialRunner::Run(const std::vector<TrialJob>& jobs, bool remember_failures) {
  std::vector<std::pair<TrialDir, std::optional<TrialOutcome>>> trials;
  std::vector<const TrialDir*> launched;
  std::vector<std::string> names;
  trials.reserve(jobs.size());
  for (const TrialJob& job : jobs) {
    if (trials.emplace_back(Open(job)).second) continue;
    launched.push_back(&trials.back().first);
    names.push_back(job.name);
  }
  if (!names.empty()) {
    Log("training {} trials; the log of the first is {}", names.size(), (dir_ / names[0] / "log/train.log").string());
    launcher_.Run(names);
    RequireJobsFinished(launched);
    has_trained_ = true;
  }
  for (auto& [dir, outcome] : trials) {
    if (!outcome) outcome = dir.ReadOutcome();
    any_succeeded_ |= outcome->eer.has_value();
  }
  if (!any_succeeded_) {
    const std::string log = dir_ / jobs[0].name / "log/train.log";
    if (fs::exists(log)) Warn("the log of {}:\n{}", jobs[0].name, Trim(Input::OpenFile(log).ReadRest()));
    throw Error("all of the first trials failed. {}: {}", jobs[0].name, trials[0].second->error);
  }

  std::vector<TrialRecord> records;
  for (auto& [dir, outcome] : trials) {
    const TrialJob& job = jobs[records.size()];
    if (std::ssize(dir.Record().rungs) <= job.rung && (outcome->eer || remember_failures)) dir.Add(*outcome);
    records.emplace_back(dir.Record()).rungs.resize(job.rung);
    records.back().rungs.push_back(*outcome);
    if (outcome->eer) {
      Log("{}: EER {:.2f}% within {} epochs; {}", job.name, *outcome->eer, outcome->epochs,
          dir.Record().costs.Describe());
    } else {
      Warn("{} failed: {}", job.name, outcome->error);
    }
  }
  return records;
}

}  // namespace timbre::search
