#pragma once

#include <string>

#include "corpus/utterance_reader.h"
#include "extract/embedding_writer.h"
#include "table/job.h"

namespace timbre {

struct ExtractionJobOptions {
  ExtractorOptions extractor;
  UtteranceOptions utterances;
  JobOptions job;
  SelectionOptions selection;
  EmbeddingWriterOptions output;

  void Register(Options& options);
};

// Writes an embedding for each item of a table of audio or features, in the table's order. If the output is a file, the
// job resumes where an interrupted job with the same model and options stopped.
void ExtractTable(const Model& model, ExtractionJobOptions options, const std::string& rspecifier,
                  const std::string& wspecifier);

}  // namespace timbre
