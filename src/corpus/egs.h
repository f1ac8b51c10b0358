// Egs (training examples) are the utterances of a data directory, shuffled into shards: archives that are read
// sequentially. docs/formats.md describes the directory.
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
  std::string plan;  // A hash of the data and options, so that a killed run can recognise and keep its own shards.
  bool finished = false;

  void Register(Options& options);
  static EgsInfo Read(const std::string& dir);
  void Write(const std::string& dir) const;
};

// True for unfinished egs too.
bool IsEgsDir(const std::string& dir);

// A name such as "shard-00003", to which .ark, .scp and .sums are added.
std::string ShardName(int64_t number);

// Reads the shards' indexes, and sets the shard, offset and size of each utterance of `data`.
void LocateInShards(InputKind kind, DataDir& data);

}  // namespace timbre
