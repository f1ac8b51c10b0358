// The job of nnet-compute, which writes a network's output for every frame of each utterance.
#pragma once

#include "corpus/utterance_reader.h"
#include "extract/extractor.h"
#include "table/job.h"

namespace timbre {

struct FrameJobOptions {
  ExtractorOptions network;
  UtteranceOptions utterances;
  JobOptions job;

  void Register(Options& options);
};

// Writes a matrix for each item of a table of audio or features. Silence is valid input here, unlike for an embedding.
void ComputeOutputTable(const Model& model, FrameJobOptions options, const std::string& rspecifier,
                        const std::string& wspecifier);

}  // namespace timbre
