#pragma once

#include "engine/step.h"

namespace timbre::engine {

// The memory plan of a graph's values, made once for all utterance lengths. A slice or reshape is a view of its input,
// the inputs of a concatenation are computed in place inside its output, and a buffer is reused after its last reader.
class Layout {
 public:
  // Values with a time axis are stored as `frame_type`, unless they need fp32.
  Layout(const Graph& graph, const std::vector<Stage>& stages, Type frame_type);

  // The root of `value`, which is the value that owns its buffer.
  Value RootOf(Value value) const { return storage_[value].root; }
  bool IsStoredIn(Value part, Value whole, int64_t first_channel) const;
  // The bytes in one frame of a root, or in the whole root if it has no time axis.
  int64_t FrameBytes(Value root) const;
  // The view of `value`, given that its root's buffer starts at `buffer`.
  View ViewOf(Value value, std::byte* buffer, int64_t input_frames) const;

  // Sets the views of `space` for one utterance.
  void SetViews(const Matrix& features, Workspace& space) const;

 private:
  struct Storage {
    Shape shape;
    Type type = Type::kF32;
    Value root = -1;  // -1 for a value that is never stored.
    int64_t first_channel = 0;
    int64_t pitch = 0;  // The channels from one position to the next.
    int slot = -1;      // The reusable buffer of a root other than the input.
  };

  void ChooseTypes(const Graph& graph, Type frame_type);
  void ChooseRoots(const Graph& graph, const std::vector<Stage>& stages);
  void ChooseSlots(const std::vector<Stage>& stages);

  std::vector<Storage> storage_;
  int num_slots_ = 0;
};

}  // namespace timbre::engine
