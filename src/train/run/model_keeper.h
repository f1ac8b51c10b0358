#pragma once

#include <string>

#include "train/options/train_options.h"
#include "train/run/checkpoint.h"
#include "train/run/experiment.h"

namespace timbre {

// Keeps the last and the best models of a run in its directory.
class ModelKeeper {
 public:
  ModelKeeper(const Experiment& experiment, const MonitorOptions& options, KeptNames& names)
      : experiment_(experiment), keep_last_(options.keep_last), keep_best_(options.keep_best), names_(names) {}

  // "stem.mdl", or "stem.2.mdl" and so on if a run that was rewound to an earlier step still keeps that name.
  std::string FreeName(const std::string& stem) const;

  void AddLast(const std::string& name, const Model& model);
  // Saves the model if its score is among the best.
  void AddIfAmongBest(const std::string& name, double score, const Model& model);

  // Lists the models for nnet-average, and deletes the dropped ones. Call this after a checkpoint has saved the names.
  void WriteListsAndPrune();

 private:
  const Experiment& experiment_;
  size_t keep_last_;
  size_t keep_best_;
  KeptNames& names_;
};

}  // namespace timbre
