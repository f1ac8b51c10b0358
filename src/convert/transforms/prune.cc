#include "convert/transforms/prune.h"

#include <cmath>

#include "convert/transforms/importance.h"
#include "graph/analysis.h"
#include "table/job.h"

namespace timbre {

namespace {

// Keeps the indices along `axis` whose flag is set. Flags past the axis's size are not read.
void PruneAxis(Tensor& tensor, size_t axis, const op::ChannelMask& flags) {
  const int64_t size = tensor.shape[axis];
  const int64_t run = NumElements({tensor.shape.begin() + static_cast<int64_t>(axis) + 1, tensor.shape.end()});
  Vector kept;
  for (int64_t i = 0; i * run < std::ssize(tensor.values); ++i) {
    if (flags[i % size]) kept.insert(kept.end(), &tensor.values[i * run], &tensor.values[i * run] + run);
  }
  tensor.values = std::move(kept);
  tensor.shape[axis] = op::CountKept(flags, size);
}

void PruneTensors(const Graph& graph, const Node& node, const op::ChannelMask& in, const op::ChannelMask& out,
                  TensorMap& tensors) {
  for (const ParameterSpec& spec : graph.ParametersOf(node)) {
    Tensor& tensor = tensors.at(spec.name);
    if (spec.channel_axis >= 0) PruneAxis(tensor, spec.channel_axis, out);
    if (tensor.shape.size() > 1 && graph.ChannelUseOf(node) == op::ChannelUse::kMixed) PruneAxis(tensor, 1, in);
  }
}

// The CTC head is the only head that reads frames instead of an embedding, so only it loses inputs.
void PruneCtcHead(const Graph& graph, const std::vector<op::ChannelMask>& kept, Model& model) {
  if (!model.heads.contains(kCtcHead)) return;
  const Value frames = PooledFrames(graph, graph.Position(graph.TrainingPosition()));
  op::ChannelMask columns;
  for (const bool stays : kept[frames])
    columns.insert(columns.end(), std::max<int64_t>(graph.ShapeOf(frames).frequencies, 1), stays);
  columns.push_back(true);
  Tensor& weight = model.tensors.at(HeadWeight(kCtcHead));
  if (weight.shape[1] != std::ssize(columns)) throw Error("the model's CTC head does not fit its network");
  PruneAxis(weight, 1, columns);
}

}  // namespace

void PruneOptions::Register(Options& options) {
  options.Add("keep", &keep, "Share of each layer's channels to keep", {0, 1});
  AddNamedNumbers(options, "keep-by", &keep_by,
                  "Shares for some layers, as in layer1=1,layer4=0.3; the last match counts");
  options.Add("multiple", &multiple, "Keep a multiple of this many channels; the engine is fastest with 16", {1, 1024});
  options.Add("time-stride", &time_stride, "Also keep only one in this many frames after the first convolution",
              {1, 8});
}

Pruner::Pruner(const Model& model)
    : model_(model), map_(ChannelMap::Of(model.graph)), importance_(ImportanceOfUnits(model, map_)) {
  for (Value value = 0; const Node& node : model.graph.Nodes()) {
    if (model.graph.ChannelUseOf(node) == op::ChannelUse::kMixed) layers_[node.name] = value;
    ++value;
  }
}

KeptUnits Pruner::Choose(const PruneOptions& options) const {
  std::vector<std::string> names;
  for (const auto& [name, value] : layers_) names.push_back(name);
  for (const auto& [pattern, share] : options.keep_by) {
    RequireMatches("--keep-by", {pattern}, names);
    if (share > 1) throw UsageError("--keep-by: the share of {} must be at most 1, not {}", Quote(pattern), share);
  }
  KeptUnits survivors(map_.num_units, true);
  for (const ChannelGroup& group : map_.groups) {
    double share = options.keep;
    for (const NamedNumber& choice : options.keep_by) {
      const auto matches = [&](const std::string& layer) { return MatchesPattern(choice.name, layer); };
      if (std::ranges::any_of(group.layers, matches)) share = choice.number;
    }
    if (share == 1 || !group.kept_whole_for.empty()) continue;
    std::vector<int> units = group.units;
    std::ranges::stable_sort(units, std::greater(), [&](int unit) { return importance_[unit]; });
    const size_t kept = options.multiple * std::max(1L, std::lround(share * units.size() / options.multiple));
    for (size_t i = kept; i < units.size(); ++i) survivors[units[i]] = false;
  }
  return survivors;
}

KeptUnits Pruner::ReadMask(const std::string& rspecifier) const {
  KeptUnits survivors(map_.num_units, true);
  std::vector<std::string> decided_by(map_.num_units);
  ReadTable<Vector>(rspecifier, {}, [&](const std::string& layer, const Vector& mask) {
    if (!layers_.contains(layer))
      throw Error("the mask names {}, which is no layer that can lose channels. --list names those", Quote(layer));
    const std::vector<int>& units = map_.units[layers_.at(layer)];
    if (mask.size() != units.size())
      throw Error("the mask has {} numbers for {}, which has {} channels", mask.size(), layer, units.size());
    for (size_t i = 0; i < mask.size(); ++i) {
      if (mask[i] != 0 && mask[i] != 1) throw Error("the mask of {} may hold only 0 and 1, not {}", layer, mask[i]);
      const std::string earlier = std::exchange(decided_by[units[i]], Format("channel {} of {}", i, layer));
      if (!earlier.empty() && survivors[units[i]] != (mask[i] == 1))
        throw Error("{} and {} can go only together, but the mask keeps one of them", earlier, decided_by[units[i]]);
      survivors[units[i]] = mask[i] == 1;
    }
  });
  for (const ChannelGroup& group : map_.groups) {
    const auto kept = std::ranges::count_if(group.units, [&](int unit) -> bool { return survivors[unit]; });
    if (kept < std::ssize(group.units) && !group.kept_whole_for.empty())
      throw Error("the mask removes channels of {}, which is kept whole for {}", group.layers[0], group.kept_whole_for);
  }
  for (const std::vector<int>& units : map_.units) {
    if (std::ranges::none_of(units, [&](int unit) -> bool { return survivors[unit]; }))
      throw Error("the mask empties the part of the network that holds {}. Keep one channel", decided_by[units[0]]);
  }
  return survivors;
}

void Pruner::WriteMask(const KeptUnits& survivors, const std::string& wspecifier) const {
  TableWriter writer(wspecifier);
  for (const auto& [name, value] : layers_) {
    Vector mask;
    for (const int unit : map_.units[value]) mask.push_back(survivors[unit] ? 1 : 0);
    writer.Write(name, mask);
  }
  writer.Commit();
}

Model Pruner::Apply(const KeptUnits& survivors, int time_stride) const {
  if (op::CountKept(survivors) == map_.num_units && time_stride == 1) return model_;
  const Graph& graph = model_.graph;
  Model pruned = model_;
  DropChainAndCalibration(pruned);
  pruned.graph = {};
  std::vector<op::ChannelMask> kept;
  int stride_left = time_stride;
  for (const Node& node : graph.Nodes()) {
    op::ChannelMask out;
    for (const int unit : map_.units[kept.size()]) out.push_back(survivors[unit]);
    const op::ChannelMask& in = node.inputs.empty() ? out : kept[node.inputs[0]];
    Operation operation = node.operation;
    std::visit([&](auto& own) { own.KeepChannels(in, out); }, operation);
    if (auto* conv = std::get_if<op::Conv>(&operation); conv != nullptr && node.shape.has_time)
      conv->stride_time *= std::exchange(stride_left, 1);
    // Only the changed stride can make a node invalid.
    WithContext("--time-stride does not suit this network",
                [&] { pruned.graph.Add(node.name, operation, node.inputs); });
    PruneTensors(graph, node, in, out, pruned.tensors);
    kept.push_back(std::move(out));
  }
  for (const auto& [name, value] : graph.Positions()) pruned.graph.AddPosition(name, value);
  if (stride_left > 1) throw Error("--time-stride needs a convolution over time, and this network has none");
  pruned.graph.SetOutputs(graph.DefaultPosition(), graph.TrainingPosition());
  PruneCtcHead(graph, kept, pruned);
  return pruned;
}

}  // namespace timbre
