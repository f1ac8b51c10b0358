#pragma once

#include <map>

#include "engine/program.h"
#include "engine/running_pool.h"

namespace timbre::engine {

// Streaming inference: runs a program on frames as they arrive. Each layer keeps the few frames that it will read
// again, and the pooling keeps sums, so the time and memory for a frame do not grow with the stream.
class LiveNetwork {
 public:
  // Throws, naming the operation, if a frame of the network depends on more than its neighbours.
  explicit LiveNetwork(const Program& program);

  void Accept(const Matrix& features);
  // The embedding of the frames so far, which must be at least the graph's MinFrames. More frames may follow.
  Vector Embedding();

 private:
  // The frames of one root from `origin` on.
  struct Buffer {
    std::vector<std::byte> bytes;
    int64_t origin = 0;
  };

  const Node& NodeOf(const Stage& stage) const;
  bool IsPool(const Stage& stage) const;
  // For each value, how many frames no later input can change.
  std::vector<int64_t> FinalFrames() const;
  void SetViews(const std::vector<int64_t>& frames);
  void Pool(const Stage& stage, RunningPool& pool) const;
  void Trim();

  const Program& program_;
  const Graph& graph_;
  Workspace space_;
  std::vector<int64_t> done_;  // By Value.
  std::map<Value, Buffer> buffers_;
  std::map<Value, RunningPool> pools_;
};

}  // namespace timbre::engine
