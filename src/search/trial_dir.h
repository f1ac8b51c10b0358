#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "search/budget.h"
#include "search/candidate.h"

namespace timbre::search {

struct TrialOutcome {
  std::optional<double> eer;  // The best on validation.
  double epochs = 0;
  std::string error;
};

// What metrics.json holds.
struct TrialRecord {
  std::string task;  // A hash of all that decides the outcomes.
  Costs costs;
  std::vector<TrialOutcome> rungs;
};

// The experiment directory of one trial.
class TrialDir {
 public:
  // Throws if the directory holds work on another task.
  TrialDir(std::filesystem::path dir, const std::string& task);

  const std::filesystem::path& Path() const { return dir_; }
  const TrialRecord& Record() const { return record_; }

  void SetCosts(const Costs& costs) { record_.costs = costs; }
  void WriteConfig(const Candidate& candidate) const;
  // Writes its network's config and its first model, and train.sh, which runs `command`.
  void Prepare(const Candidate& candidate, const Model& model, const std::vector<std::string>& command);
  // The exit status that its job left.
  std::optional<int> Status() const;
  // Once the job has ended.
  TrialOutcome ReadOutcome() const;
  void Add(const TrialOutcome& outcome);

 private:
  void Save() const;

  std::filesystem::path dir_;
  TrialRecord record_;
};

}  // namespace timbre::search
