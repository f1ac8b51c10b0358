#include "arch/head.h"

namespace timbre {

namespace {

Value Statistics(const Builder& net, Value x, double epsilon) {
  return net.Concat(
      {net.Flat(net.Apply(op::Mean{}, {x})), net.Flat(net.Apply(op::Deviation{.epsilon = epsilon}, {x}))});
}

Value WeightedStatistics(const Builder& net, Value x, Value scores, double epsilon) {
  const Value weights = net.Apply(op::Softmax{}, {scores});
  return net.Concat({net.Apply(op::Mean{}, {x, weights}), net.Apply(op::Deviation{.epsilon = epsilon}, {x, weights})});
}

// Attentive statistics pooling (Okabe et al. 2018), with ECAPA-TDNN's per-channel weights and global context.
Value Attentive(const Builder& net, Value x, const Pooling& pooling) {
  const Value seen = pooling.context ? net.Concat({x, Statistics(net, x, pooling.epsilon)}) : x;
  const Value hidden =
      net.Tanh(net.Conv("linear1", seen, {.channels = pooling.bottleneck > 0 ? pooling.bottleneck : 128}));
  return WeightedStatistics(net, x, net.Conv("linear2", hidden, {.channels = net.Channels(x)}), pooling.epsilon);
}

// Multi-head attentive pooling (India et al. 2019): each head weights the frames of its own slice of the channels. With
// several queries (Zhao et al. 2022) there are more heads, and a weight for each channel.
Value MultiHead(const Builder& net, Value x, const Pooling& pooling) {
  const bool is_query = pooling.kind == Pooling::Kind::kMultiQuery;
  int heads = pooling.heads > 0 ? pooling.heads : is_query ? 8 : 2;
  while (pooling.heads == 0 && net.Channels(x) % heads != 0) --heads;
  if (net.Channels(x) % heads != 0)
    throw Error("pooling-heads = {} does not divide the {} channels that are pooled", heads, net.Channels(x));
  std::vector<Value> parts;
  for (int i = 0; i < heads; ++i) {
    const Builder head = net.Scope(Format("heads_att_trans.{}", i));
    const Value share = net.Part(x, i, heads);
    const Value hidden =
        net.Tanh(head.Conv("att_0", share, {.channels = pooling.bottleneck > 0 ? pooling.bottleneck : 64}));
    const Value scores = head.Conv("att_1", hidden, {.channels = is_query ? net.Channels(share) : 1});
    parts.push_back(WeightedStatistics(net, share, scores, pooling.epsilon));
  }
  return net.Concat(parts);
}

}  // namespace

void Pooling::Register(Options& options) {
  options.AddChoice("pooling", &kind, {"mean", "deviation", "statistics", "attentive", "multi-head", "multi-query"},
                    "Pooling over time");
  options.Add("pooling-bottleneck", &bottleneck, "Width inside its attention; 0 for the usual", {0, kWidthBounds.max});
  options.Add("pooling-context", &context, "attentive: also look at the whole utterance's statistics");
  options.Add("pooling-heads", &heads, "0 for up to 2 in multi-head, and up to 8 in multi-query", {0, 256});
  options.Add("pooling-queries", &queries, "multi-query: how many", {1, 64});
  options.Add("pooling-epsilon", &epsilon, "Keeps a variance above zero", {1e-30, 1});
}

Value Pooling::Apply(const Builder& net, Value x) const {
  switch (kind) {
    case Kind::kMean: return net.Flat(net.Apply(op::Mean{}, {x}));
    case Kind::kDeviation: return net.Flat(net.Apply(op::Deviation{.epsilon = epsilon}, {x}));
    case Kind::kStatistics: return Statistics(net, x, epsilon);
    case Kind::kAttentive: return Attentive(net, net.Flat(x), *this);
    case Kind::kMultiHead: return MultiHead(net, net.Flat(x), *this);
    case Kind::kMultiQuery: break;
  }
  x = net.Flat(x);
  std::vector<Value> parts;
  for (int i = 0; i < queries; ++i) parts.push_back(MultiHead(net.Scope(Format("n_query.{}", i)), x, *this));
  return net.Concat(parts);
}

void Head::Register(Options& options) {
  pooling.Register(options);
  options.Add("embedding-dim", &embedding_dim, "Size of the embedding", kWidthBounds);
  options.AddChoice("last-position", &last, {"far", "near_affine", "near"},
                    "What the classifier reads; all but far add a second layer");
}

void Head::AddPositions(const Builder& net, Value far) const {
  net.Position("far", far);
  if (last == Position::kFar) return;
  const Value hidden = net.BatchNorm("seg_bn_1", net.Relu(far), {.affine = false});
  const Value near = net.Relu(net.Position("near_affine", net.Linear("seg_2", hidden, embedding_dim)));
  if (last == Position::kNear) {
    net.Position("near", near);
  } else {
    net.ExtraPosition("near", near);
  }
}

void Head::Build(const Builder& net, Value x, const std::string& linear_name) const {
  AddPositions(net, net.Linear(linear_name, pooling.Apply(net.Scope("pool"), x), embedding_dim));
}

}  // namespace timbre
