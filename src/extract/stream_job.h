#pragma once

#include "extract/extractor.h"

namespace timbre {

struct StreamJobOptions {
  ExtractorOptions extractor{.compute = {.device = Device::kCpu}};
  double rate = 0;
  double every_seconds = 1;

  void Register(Options& options);
};

// Reads raw 16-bit samples, and writes the embedding of all audio so far at each interval and at the end.
void ExtractLive(const Model& model, const StreamJobOptions& options, const std::string& rxfilename,
                 const std::string& wspecifier);

}  // namespace timbre
