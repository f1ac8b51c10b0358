// Egs: the utterances of a data directory, shuffled into archives that are read from start to end.
// docs/formats.md describes the directory.
#pragma once

#include <cstdint>
#include <string>

#include "base/options.h"
#include "corpus/data_dir.h"

namespace timbre {

struct EgsInfo {
  int version = 2;
  bool features = false;
  int num_shards = 0;
  std::string plan;  // A hash of what goes where, by which a killed packing knows its own shards.
  bool finished = false;

  void Register(Options& options);
  static EgsInfo Read(const std::string& dir);
  void Write(const std::string& dir) const;
};

// Also true while it is unfinished.
bool IsEgsDir(const std::string& dir);

// "shard-00003", to which .ark, .scp and .sums are added.
std::string ShardName(int64_t number);

// Fills in where each of the utterances of `data` lies.
void LocateInShards(InputKind kind, DataDir& data);

}  // namespace timbre
