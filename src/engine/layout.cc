#include "engine/layout.h"

#include <algorithm>
#include <ranges>

namespace timbre::engine {

namespace {

// Whether the node leaves the numbers of a frame in their order.
bool OnlyReshapes(const Node& node, const Shape& input) {
  if (const auto* fold = node.As<op::Fold>()) return fold->frequency_major || input.channels == 1;
  const auto* unfold = node.As<op::Unfold>();
  return unfold != nullptr && (unfold->frequency_major || node.shape.channels == 1);
}

}  // namespace

Layout::Layout(const Graph& graph, const std::vector<Stage>& stages, Type frame_type) : storage_(graph.Nodes().size()) {
  ChooseTypes(graph, frame_type);
  for (const Stage& stage : stages) {
    if (stage.stores_u8) storage_[stage.output].type = Type::kU8;
  }
  storage_[stages.back().output].type = Type::kF32;
  ChooseRoots(graph, stages);
  ChooseSlots(stages);
}

// The input of a softmax is also kept in fp32. Fold and Unfold only move numbers, so they keep their input's type.
void Layout::ChooseTypes(const Graph& graph, Type frame_type) {
  for (Value value = 0; value < std::ssize(storage_); ++value) {
    const Node& node = graph.Nodes()[value];
    storage_[value].shape = node.shape;
    storage_[value].pitch = node.shape.channels;
    if (node.shape.has_time && !node.Traits().needs_fp32)
      storage_[value].type = node.Is<op::Fold, op::Unfold>() ? storage_[node.inputs[0]].type : frame_type;
    if (node.Is<op::Softmax>()) storage_[node.inputs[0]].type = Type::kF32;
  }
}

void Layout::ChooseRoots(const Graph& graph, const std::vector<Stage>& stages) {
  storage_[0].root = 0;
  // Go backwards, so that a chain of concatenations, as in a dense block, shares the buffer of the last.
  for (const Stage& stage : std::views::reverse(stages)) {
    Storage& whole = storage_[stage.output];
    if (whole.root < 0) whole.root = stage.output;
    if (!graph.Nodes()[stage.output].Is<op::Concat>()) continue;
    int64_t first = whole.first_channel;
    for (const Value input : stage.inputs) {
      Storage& part = storage_[input];
      if (part.root < 0 && !graph.Nodes()[input].Is<op::Slice>() && part.type == whole.type &&
          part.shape.has_time == whole.shape.has_time && part.shape.frequencies == whole.shape.frequencies) {
        part.root = whole.root;
        part.first_channel = first;
        part.pitch = whole.pitch;
      }
      first += part.shape.channels;
    }
  }
  for (const Stage& stage : stages) {
    const Node& node = graph.Nodes()[stage.output];
    const Storage& input = storage_[stage.inputs[0]];
    Storage& output = storage_[stage.output];
    if (const auto* slice = node.As<op::Slice>()) {
      output = {node.shape, input.type, input.root, input.first_channel + slice->first, input.pitch};
    } else if (OnlyReshapes(node, input.shape) && output.root == stage.output && output.type == input.type &&
               input.pitch == input.shape.channels) {
      output.root = input.root;
    }
  }
}

void Layout::ChooseSlots(const std::vector<Stage>& stages) {
  constexpr int64_t kUsualFrames = 1000;
  std::vector<size_t> last_reader(storage_.size());
  for (size_t i = 0; i < stages.size(); ++i) {
    for (const Value value : stages[i].Reads()) last_reader[RootOf(value)] = i;
  }
  last_reader[RootOf(stages.back().output)] = stages.size();

  struct Slot {
    size_t busy_until;
    int64_t bytes;
  };
  std::vector<Slot> slots;
  for (size_t i = 0; i < stages.size(); ++i) {
    const Value root = RootOf(stages[i].output);
    if (root == 0 || storage_[root].slot >= 0) continue;
    const int64_t bytes = FrameBytes(root) * std::max<int64_t>(storage_[root].shape.Frames(kUsualFrames), 1);
    // Take the free slot that must grow least, and among equals the smallest.
    auto best = std::ranges::min_element(slots, {}, [&](const Slot& slot) {
      return std::tuple(slot.busy_until >= i, std::max<int64_t>(bytes - slot.bytes, 0), slot.bytes);
    });
    if (best == slots.end() || best->busy_until >= i) best = slots.insert(slots.end(), Slot{});
    *best = {last_reader[root], std::max(best->bytes, bytes)};
    storage_[root].slot = static_cast<int>(best - slots.begin());
  }
  num_slots_ = static_cast<int>(slots.size());
}

bool Layout::IsStoredIn(Value part, Value whole, int64_t first_channel) const {
  return RootOf(part) == RootOf(whole) && storage_[part].first_channel == storage_[whole].first_channel + first_channel;
}

int64_t Layout::FrameBytes(Value root) const {
  const Storage& place = storage_[root];
  return std::max<int64_t>(place.shape.frequencies, 1) * place.shape.channels * SizeOf(place.type);
}

View Layout::ViewOf(Value value, std::byte* buffer, int64_t input_frames) const {
  const Storage& place = storage_[value];
  const int64_t size = SizeOf(place.type);
  return {.data = buffer + place.first_channel * size,
          .frames = place.shape.Frames(input_frames),
          .frequencies = std::max<int64_t>(place.shape.frequencies, 1),
          .channels = place.shape.channels,
          .time_stride = place.shape.has_time ? FrameBytes(place.root) : 0,
          .frequency_stride = place.shape.frequencies > 0 ? place.pitch * size : 0,
          .type = place.type};
}

void Layout::SetViews(const Matrix& features, Workspace& space) const {
  std::vector<int64_t> starts(num_slots_ + 1);
  for (Value value = 0; value < std::ssize(storage_); ++value) {
    if (storage_[value].slot < 0) continue;
    int64_t& bytes = starts[storage_[value].slot + 1];
    bytes = std::max(bytes, RoundUp(FrameBytes(value) * storage_[value].shape.Frames(features.Rows()), kCacheLine));
  }
  for (int slot = 0; slot < num_slots_; ++slot) starts[slot + 1] += starts[slot];
  std::byte* const memory = space.values.AtLeast(starts.back());
  space.views.resize(storage_.size());
  for (Value value = 0; value < std::ssize(storage_); ++value) {
    const Value root = RootOf(value);
    if (root < 0) continue;
    std::byte* buffer = root == 0 ? RowsOf(features.Values().data()).data : memory + starts[storage_[root].slot];
    space.views[value] = ViewOf(value, buffer, features.Rows());
  }
}

}  // namespace timbre::engine
