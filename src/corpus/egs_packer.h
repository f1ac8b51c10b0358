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

// Packs a data directory into `egs_dir`. After a kill, it keeps the shards that were finished.
void PackEgs(const EgsOptions& options, const JobOptions& job, const std::string& data_dir, const std::string& egs_dir);

}  // namespace timbre
