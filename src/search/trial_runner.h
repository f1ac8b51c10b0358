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

// Measures and trains a search's candidates, and remembers both in its directory.
class TrialRunner {
 public:
  // Holds out speakers to validate on, unless the options give some.
  TrialRunner(const SearchOptions& options, const std::string& data_dir, const std::string& exp_dir);

  // Its share of the budget; 0 for one that makes no network, so that it is recorded as a failed trial.
  double Load(const Candidate& candidate) const;

  // The record of each, up to its rung. Throws, and records nothing, if the fault seems to be the search's own.
  std::vector<TrialRecord> Run(const std::vector<TrialJob>& jobs, bool remember_failures);
  bool HasTrained() const { return has_trained_; }

 private:
  Costs CostsOf(const Model& model) const;
  void WarnOfKnownSpeakers(const Model& model) const;
  std::vector<std::string> Command(const TrialJob& job) const;
  // With its outcome, if that needs no job.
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
