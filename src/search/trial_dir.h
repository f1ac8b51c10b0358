#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "search/budget.h"
#include "search/candidate.h"

namespace timbre::search {

struct TrialOutcome {
  std::optional<double> eer;  // The lowest validation EER; unset if the trial failed.
  double epochs = 0;
  std::string error;
};

// What metrics.json holds.
struct TrialRecord {
  std::string task;  // A hash of everything that decides the outcomes: config, data, seed and models.
  Costs costs;
  std::vector<TrialOutcome> rungs;
};

// The experiment directory of one trial.
class TrialDir {
 public:
  // Throws if the directory holds work on another task.
  TrialDir(std::filesystem::path dir, const std::string& task);

  const TrialRecord& Record() const { return record_; }

  void SetCosts(const Costs& costs) { record_.costs = costs; }
  void WriteConfig(const Candidate& candidate) const;
  // Writes the network's config, the initial model and train.sh, which runs `command`.
  void Prepare(const Candidate& candidate, const Model& model, const std::vector<std::string>& command);
  // The exit status of the trial's job; nullopt if the job left none.
  std::optional<int> Status() const;
  // Call after the job has ended.
  TrialOutcome ReadOutcome() const;
  void Add(const TrialOutcome& outcome);

 private:
  void Save() const;

  std::filesystem::path dir_;
  TrialRecord record_;
};

}  // namespace timbre::search
