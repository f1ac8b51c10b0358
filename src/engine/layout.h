#pragma once

#include "engine/step.h"

namespace timbre::engine {

// Where the values of a graph lie, planned once for every length. A slice is a part of its input, what is joined is
// computed inside the result, and a buffer serves again after its last reader.
class Layout {
 public:
  // Values with a time axis are stored as `narrow`.
  Layout(const Graph& graph, const std::vector<Stage>& stages, Type narrow);

  // The value whose buffer holds `value`.
  Value RootOf(Value value) const { return storage_[value].root; }
  bool LiesIn(Value part, Value whole, int64_t first_channel) const;
  // The bytes for one frame of a root, or for all of one that has no time axis.
  int64_t FrameBytes(Value root) const;
  int64_t Frames(Value value, int64_t input_frames) const;
  // With its root's buffer at `buffer`.
  View ViewOf(Value value, std::byte* buffer, int64_t input_frames) const;

  // Sets the views of `space` for one utterance.
  void Arrange(const Matrix& features, Workspace& space) const;

 private:
  struct Storage {
    Shape shape;
    Type type = Type::kF32;
    Value root = -1;  // -1 for what is never stored.
    int64_t first_channel = 0;
    int slot = -1;  // Of a root but the input.
  };

  void ChooseTypes(const Graph& graph, Type narrow);
  void ChooseRoots(const Graph& graph, const std::vector<Stage>& stages);
  void ChooseSlots(const std::vector<Stage>& stages);

  std::vector<Storage> storage_;
  int num_slots_ = 0;
};

}  // namespace timbre::engine
