#include "convert/transforms/channel_map.h"

#include <boost/pending/disjoint_sets.hpp>
#include <map>
#include <numeric>

#include "base/text.h"

namespace timbre {

namespace {

using Channels = std::vector<int>;

int64_t CountChannels(const Graph& graph) {
  int64_t count = 0;
  for (const Node& node : graph.Nodes()) count += node.shape.channels;
  return count;
}

// Numbers each new channel, and follows it through the graph.
class ChannelTracer {
 public:
  explicit ChannelTracer(const Graph& graph) : graph_(graph), sets_(CountChannels(graph)) {
    for (const Node& node : graph.Nodes()) values_.push_back(Trace(node));
    for (const auto& [name, value] : graph.Positions()) unprunable_.emplace_back(value, "the embedding " + name);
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
      if (graph_.ChannelUseOf(node) == op::ChannelUse::kMixed) group.layers.push_back(node.name);
    }
    for (const auto& [value, reason] : unprunable_) {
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

  // A grouped convolution's groups must stay equally wide, so every group loses the same channel indices.
  void TieGroups(const Channels& channels, int groups) {
    for (size_t i = 0; i < channels.size(); ++i) sets_.union_set(channels[i], channels[i % (channels.size() / groups)]);
  }

  Channels Trace(const Node& node) {
    Channels in;  // The channels of all inputs, concatenated.
    for (const Value input : node.inputs) in.insert(in.end(), values_[input].begin(), values_[input].end());
    Channels out = Fresh(node.shape.channels);
    const op::Inputs shapes = graph_.InputShapes(node);
    switch (graph_.ChannelUseOf(node)) {
      case op::ChannelUse::kMixed:
        TieGroups(in, node.AsConvolution()->groups);
        TieGroups(out, node.AsConvolution()->groups);
        break;
      case op::ChannelUse::kCoupled:
        for (const Value input : node.inputs) unprunable_.emplace_back(input, node.Traits().name);
        unprunable_.emplace_back(values_.size(), node.Traits().name);
        std::copy_n(in.begin(), std::min(in.size(), out.size()), out.begin());
        break;
      case op::ChannelUse::kSeparate:
        for (int64_t channel = 0; channel < std::ssize(out); ++channel) {
          const auto sources = [&](const auto& own) { return own.SourceChannels(shapes, node.shape, channel); };
          for (const int64_t source : std::visit(sources, node.operation)) sets_.union_set(out[channel], in[source]);
        }
    }
    return out;
  }

  const Graph& graph_;
  boost::disjoint_sets_with_storage<> sets_;
  int next_ = 0;
  std::vector<Channels> values_;
  std::vector<std::pair<Value, std::string>> unprunable_ = {{0, "the features"}};  // Each value with the reason.
};

}  // namespace

ChannelMap ChannelMap::Of(const Graph& graph) { return ChannelTracer(graph).Finish(); }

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
