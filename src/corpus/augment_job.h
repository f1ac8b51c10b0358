#pragma once

#include <string>
#include <vector>

#include "corpus/augmenter.h"
#include "corpus/utterance_reader.h"
#include "table/job.h"

namespace timbre {

struct AugmentJobOptions {
  AugmentOptions augment = {.probability = 1};
  std::vector<double> speed_factors = {1};
  int64_t seed = 0;
  UtteranceOptions utterances;
  JobOptions job;

  void Register(Options& options);
};

// Augments each utterance of a table and writes a table, or augments one audio file and writes a file.
void AugmentAudio(const AugmentJobOptions& options, const std::string& from, const std::string& to);

}  // namespace timbre
