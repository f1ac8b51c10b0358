#include "engine/live_network.h"

#include <algorithm>

namespace timbre::engine {

namespace {

// The operation through which `node` sees the whole utterance before the pooling; null if there is none.
const Node* NonLocalOperation(const Graph& graph, const Node& node) {
  const auto pools = [](const Node& some) { return some.Traits().time_use == op::TimeUse::kPooled; };
  // A softmax is allowed as the weights of a pooling, since RunningPool computes it incrementally.
  if (node.Traits().time_use == op::TimeUse::kGlobal && !node.Is<op::Softmax>()) return &node;
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    const Node* input = &graph.Nodes()[node.inputs[i]];
    const bool is_weights = i == 1 && pools(node);
    if (is_weights != input->Is<op::Softmax>()) return is_weights ? &node : input;
    if (!node.shape.has_time || input->shape.has_time) continue;
    while (!pools(*input)) input = &graph.Nodes()[input->inputs[0]];
    return input;
  }
  return nullptr;
}

void RequireLocal(const Graph& graph) {
  const std::vector<int> uses = graph.CountUses({graph.Position({})});
  for (size_t value = 0; value < uses.size(); ++value) {
    const Node* cause = uses[value] > 0 ? NonLocalOperation(graph, graph.Nodes()[value]) : nullptr;
    if (cause == nullptr) continue;
    const Node* named = cause;
    while (named->name.empty() && !named->inputs.empty()) named = &graph.Nodes()[named->inputs[0]];
    throw Error(
        "this network cannot stream: its frames depend on far ones through the operation {} after {}. Embed whole "
        "utterances or windows, or use a network such as xvector or resnet34",
        cause->Traits().name, named->name.empty() ? "the features" : Quote(named->name));
  }
}

}  // namespace

LiveNetwork::LiveNetwork(const Program& program)
    : program_(program), graph_(program.Network()), done_(graph_.Nodes().size()) {
  RequireLocal(graph_);
  space_.views.resize(done_.size());
}

const Node& LiveNetwork::NodeOf(const Stage& stage) const {
  return graph_.Nodes()[stage.node < 0 ? stage.output : stage.node];
}

bool LiveNetwork::IsPool(const Stage& stage) const { return NodeOf(stage).Traits().time_use == op::TimeUse::kPooled; }

std::vector<int64_t> LiveNetwork::FinalFrames() const {
  std::vector<int64_t> frames = done_;
  for (const Stage& stage : program_.Stages()) {
    if (!graph_.ShapeOf(stage.output).has_time) continue;
    int64_t ready = std::numeric_limits<int64_t>::max();
    for (const Value value : stage.InputReads()) ready = std::min(ready, frames[value]);
    const auto [span, stride, before, after, reflects] = NodeOf(stage).Traits().window;
    ready = ready > before && ready + before >= span ? (ready + before - span) / stride + 1 : 0;
    for (const Value value : {stage.after.factor, stage.after.addend})
      ready = value < 0 ? ready : std::min(ready, frames[value]);
    frames[stage.output] = ready;
  }
  return frames;
}

void LiveNetwork::SetViews(const std::vector<int64_t>& frames) {
  const Layout& layout = program_.MemoryLayout();
  for (Value value = 0; value < std::ssize(frames); ++value) {
    const Value root = layout.RootOf(value);
    if (root < 0) continue;
    Buffer& buffer = buffers_[root];
    const int64_t bytes = std::max<int64_t>(frames[value] - buffer.origin, 1) * layout.FrameBytes(root);
    buffer.bytes.resize(std::max(bytes, std::ssize(buffer.bytes)));
  }
  for (Value value = 0; value < std::ssize(frames); ++value) {
    if (layout.RootOf(value) < 0) continue;
    Buffer& buffer = buffers_[layout.RootOf(value)];
    View& view = space_.views[value] = layout.ViewOf(value, buffer.bytes.data(), 0);
    view.origin = buffer.origin;
    if (graph_.ShapeOf(value).has_time) view.frames = frames[value];
  }
}

// The softmax node is never run: the pool reads the scores that go into it.
void LiveNetwork::Pool(const Stage& stage, RunningPool& pool) const {
  const View& in = space_.views[stage.inputs[0]];
  const View* scores = stage.inputs.size() > 1 ? &space_.views[graph_.Nodes()[stage.inputs[1]].inputs[0]] : nullptr;
  pool.Add(*program_.Options().kernels, in, scores, std::min(in.frames, (scores != nullptr ? *scores : in).frames));
}

void LiveNetwork::Accept(const Matrix& features) {
  const int64_t first = std::exchange(done_[0], done_[0] + features.Rows());
  const std::vector<int64_t> frames = FinalFrames();
  SetViews(frames);
  std::ranges::copy(features.Values(), reinterpret_cast<float*>(space_.views[0].At(first)));
  for (size_t i = 0; i < program_.Stages().size(); ++i) {
    const Stage& stage = program_.Stages()[i];
    if (IsPool(stage)) Pool(stage, pools_[stage.output]);
    if (frames[stage.output] > done_[stage.output] && !NodeOf(stage).Is<op::Softmax>())
      program_.RunStage(i, space_, done_[stage.output], frames[stage.output]);
  }
  done_ = frames;
  Trim();
}

// The frames after the final ones are computed as if the input ended, and are overwritten when more come.
Vector LiveNetwork::Embedding() {
  std::vector<int64_t> frames;
  for (const Node& node : graph_.Nodes()) frames.push_back(node.shape.Frames(done_[0]));
  SetViews(frames);
  for (size_t i = 0; i < program_.Stages().size(); ++i) {
    const Stage& stage = program_.Stages()[i];
    if (IsPool(stage)) {
      RunningPool pool = pools_[stage.output];
      Pool(stage, pool);
      pool.Write(NodeOf(stage).As<op::Deviation>(), stage.inputs.size() > 1, space_.views[stage.output]);
    } else if (frames[stage.output] > done_[stage.output] && !NodeOf(stage).Is<op::Softmax>()) {
      program_.RunStage(i, space_, done_[stage.output], frames[stage.output]);
    }
  }
  return program_.Output(space_);
}

void LiveNetwork::Trim() {
  const Layout& layout = program_.MemoryLayout();
  std::vector<int64_t> needed = done_;  // By root.
  const auto need = [&](Value value, int64_t frame) {
    int64_t& first = needed[layout.RootOf(value)];
    first = std::min(first, std::max<int64_t>(frame, 0));
  };
  for (const Stage& stage : program_.Stages()) {
    const int64_t next = IsPool(stage) ? pools_[stage.output].Frames() : done_[stage.output];
    const auto [span, stride, before, after, reflects] = NodeOf(stage).Traits().window;
    // A reflection at the end reaches back further.
    for (const Value value : stage.InputReads()) need(value, next * stride - 2 * before - span);
    for (const Value value : {stage.after.factor, stage.after.addend, stage.output}) {
      if (value >= 0) need(value, done_[stage.output]);
    }
    if (IsPool(stage) && stage.inputs.size() > 1) need(graph_.Nodes()[stage.inputs[1]].inputs[0], next);
  }
  for (auto& [root, buffer] : buffers_) {
    const int64_t dropped = (needed[root] - std::exchange(buffer.origin, needed[root])) * layout.FrameBytes(root);
    buffer.bytes.erase(buffer.bytes.begin(), buffer.bytes.begin() + dropped);
  }
}

}  // namespace timbre::engine
