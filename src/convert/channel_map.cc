#include "convert/channel_map.h"

#include <boost/pending/disjoint_sets.hpp>
#include <map>
#include <numeric>

#include "base/text.h"
#include "graph/node_kind.h"
#include "graph/operation_text.h"

namespace timbre {

namespace {

using Channels = std::vector<int>;

int64_t CountChannels(const Graph& graph) {
  int64_t count = 0;
  for (const Node& node : graph.Nodes()) count += node.shape.channels;
  return count;
}

// Numbers each new channel, and follows it through the graph.
class Tracer {
 public:
  explicit Tracer(const Graph& graph) : graph_(graph), sets_(CountChannels(graph)) {
    for (const Node& node : graph.Nodes()) values_.push_back(Trace(node));
    for (const auto& [name, value] : graph.Positions()) wholes_.emplace_back(value, "the embedding " + name);
  }

  ChannelMap Finish() {
    ChannelMap map;
    std::map<int, int> unit_of_set;
    std::vector<std::vector<Value>> places;
    for (Value value = 0; value < std::ssize(values_); ++value) {
      for (int& channel : values_[value]) {
        channel = unit_of_set.emplace(sets_.find_set(channel), unit_of_set.size()).first->second;
        places.resize(unit_of_set.size());
        if (places[channel].empty() || places[channel].back() != value) places[channel].push_back(value);
      }
    }
    map.units = values_;
    map.num_units = static_cast<int>(places.size());
    std::map<std::vector<Value>, size_t> group_of_places;
    for (int unit = 0; unit < map.num_units; ++unit) {
      const auto [entry, is_new] = group_of_places.emplace(places[unit], map.groups.size());
      if (is_new) map.groups.push_back(GroupIn(places[unit]));
      map.groups[entry->second].units.push_back(unit);
    }
    return map;
  }

 private:
  ChannelGroup GroupIn(const std::vector<Value>& values) const {
    ChannelGroup group;
    for (const Value value : values) {
      const Node& node = graph_.Nodes()[value];
      if (MixesChannels(graph_, node)) group.layers.push_back(node.name);
    }
    for (const auto& [value, reason] : wholes_) {
      if (group.kept_whole_for.empty() && std::ranges::binary_search(values, value)) group.kept_whole_for = reason;
    }
    return group;
  }

  Channels Fresh(int64_t count) {
    Channels channels(count);
    std::iota(channels.begin(), channels.end(), next_);
    next_ += static_cast<int>(count);
    return channels;
  }

  // Groups must stay equally large, so all lose the same places.
  void TieGroups(const Channels& channels, int groups) {
    for (size_t i = 0; i < channels.size(); ++i) sets_.union_set(channels[i], channels[i % (channels.size() / groups)]);
  }

  Channels Trace(const Node& node) {
    const int64_t count = node.shape.channels;
    if (Is<op::Input>(node)) {
      wholes_.emplace_back(0, "the features");
      return Fresh(count);
    }
    const Channels& in = values_[node.inputs[0]];
    if (MixesChannels(graph_, node)) {
      Channels out = Fresh(count);
      TieGroups(in, GroupsOf(node));
      TieGroups(out, GroupsOf(node));
      return out;
    }
    const auto* average = std::get_if<op::Average>(&node.operation);
    if (Is<op::LayerNorm, op::Attention>(node) || (average != nullptr && average->over == op::Axis::kChannels)) {
      for (const Value input : node.inputs) wholes_.emplace_back(input, NameOf(node.operation));
      return Channels(in.begin(), in.begin() + count);
    }
    if (const auto* slice = std::get_if<op::Slice>(&node.operation))
      return Channels(in.begin() + slice->first, in.begin() + slice->first + count);
    if (const auto* fold = std::get_if<op::Fold>(&node.operation)) return Repeat(in, count, fold->frequency_major);
    if (Is<op::Conv>(node)) return Repeat(in, count, /*as_a_whole=*/false);
    if (const auto* unfold = std::get_if<op::Unfold>(&node.operation)) return Unfold(in, count, *unfold);
    return Is<op::Concat>(node) ? Concat(node) : TieInputs(node);
  }

  static Channels Repeat(const Channels& in, int64_t count, bool as_a_whole) {
    Channels out(count);
    for (size_t i = 0; i < out.size(); ++i) out[i] = in[as_a_whole ? i % in.size() : i / (count / in.size())];
    return out;
  }

  Channels Unfold(const Channels& in, int64_t count, const op::Unfold& unfold) {
    Channels out(count);
    for (int64_t i = 0; i < count; ++i) out[i] = in[unfold.frequency_major ? i : i * unfold.frequencies];
    const Channels folded = Repeat(out, std::ssize(in), unfold.frequency_major);
    for (size_t i = 0; i < in.size(); ++i) sets_.union_set(in[i], folded[i]);
    return out;
  }

  Channels Concat(const Node& node) const {
    Channels out;
    for (const Value input : node.inputs) out.insert(out.end(), values_[input].begin(), values_[input].end());
    return out;
  }

  // For an operation that treats each channel by itself. A single channel that is repeated stays apart.
  Channels TieInputs(const Node& node) {
    Channels out;
    for (const Value input : node.inputs) {
      const Channels& in = values_[input];
      if (std::ssize(in) != node.shape.channels) continue;
      for (size_t i = 0; i < out.size(); ++i) sets_.union_set(out[i], in[i]);
      out = in;
    }
    return out;
  }

  const Graph& graph_;
  boost::disjoint_sets_with_storage<> sets_;
  int next_ = 0;
  std::vector<Channels> values_;
  std::vector<std::pair<Value, std::string>> wholes_;
};

}  // namespace

ChannelMap ChannelMap::Of(const Graph& graph) { return Tracer(graph).Finish(); }

int GroupsOf(const Node& node) {
  const auto* conv = std::get_if<op::Conv>(&node.operation);
  return conv != nullptr ? conv->groups : 1;
}

bool MixesChannels(const Graph& graph, const Node& node) {
  return Is<op::Conv, op::Linear>(node) &&
         (GroupsOf(node) == 1 || GroupsOf(node) < graph.ShapeOf(node.inputs[0]).channels);
}

std::string DescribeGroups(const ChannelMap& map) {
  std::string text;
  for (const ChannelGroup& group : map.groups) {
    if (group.layers.empty()) continue;
    text += Format("{} {}{}\n", group.units.size(), Join(group.layers, " "),
                   group.kept_whole_for.empty() ? "" : " # kept whole for " + group.kept_whole_for);
  }
  return text;
}

}  // namespace timbre
