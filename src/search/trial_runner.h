#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "search/launcher.h"
#include "search/search.h"
#include "search/trial_dir.h"

namespace timbre::search {

struct TrialJob {
  std::string name;
  Candidate candidate;
  int rung = 0;
  double share = 1;
};

// Measures the costs of a search's candidates and trains them. Stores both results in the search's directory.
class TrialRunner {
 public:
  // Holds out speakers to validate on, unless the options give some.
  TrialRunner(const SearchOptions& options, const std::string& data_dir, const std::string& exp_dir);

  // The candidate's share of the budget; 0 if it cannot be built, so that it is recorded as a failed trial.
  double BudgetShare(const Candidate& candidate) const;

  // Returns each job's record up to its rung. Throws, recording nothing, if jobs were stopped or none has succeeded.
  std::vector<TrialRecord> Run(const std::vector<TrialJob>& jobs, bool remember_failures);
  bool HasTrained() const { return has_trained_; }

 private:
  Costs CostsOf(const Model& model) const;
  void WarnOfKnownSpeakers(const Model& model) const;
  std::vector<std::string> Command(const TrialJob& job) const;
  // Prepares a trial's directory. Also returns the outcome if that is already stored, or if the setup failed.
  std::pair<TrialDir, std::optional<TrialOutcome>> Open(const TrialJob& job) const;

  const SearchOptions& options_;
  std::filesystem::path dir_;
  Launcher launcher_;
  std::string train_data_;
  std::string valid_data_;
  std::string data_fingerprints_;
  std::set<std::string> valid_speakers_;
  bool any_succeeded_ = false;
  bool has_trained_ = false;
};

}  // namespace timbre::search
