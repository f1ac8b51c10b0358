#pragma once

#include <cstdint>
#include <string>

#include "audio/decoder.h"
#include "corpus/data_dir.h"
#include "table/job.h"

namespace timbre {

struct EgsOptions {
  InputKind input = InputKind::kAuto;
  int64_t shard_size = 1000;
  double sample_frequency = 0;
  bool compress = false;
  int64_t seed = 0;
  ChannelOptions channels;

  void Register(Options& options);
};

// One process's part in packing by an array of jobs.
struct EgsPart {
  int num_jobs = 0;
  int job = 0;

  void Register(Options& options);
};

// Shuffles a data directory into the shards of `egs_dir`. A rerun after a kill keeps the finished shards.
void PackEgs(const EgsOptions& options, const EgsPart& part, const JobOptions& job, const std::string& data_dir,
             const std::string& egs_dir);

}  // namespace timbre
