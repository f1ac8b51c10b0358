#pragma once

#include "corpus/utterance_reader.h"
#include "graph/model.h"
#include "table/job.h"

namespace timbre {

struct QuantizationOptions {
  double seconds = 400;
  double min_cosine = 0.995;
  UtteranceOptions utterances;
  JobOptions job;

  void Register(Options& options);
};

// Calibrates `model` for int8 inference on a table of audio or features. A quarter of the sampled utterances are held
// out, and the log says how well int8 agrees with fp32 on them.
void Quantize(Model& model, const QuantizationOptions& options, const std::string& rspecifier);

}  // namespace timbre
