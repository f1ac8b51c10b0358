// Values are tensors of [batch, channels, frequency, time], with size 1 for an axis that they lack and channels last in
// memory. Frames past an item's end hold garbage, so every operation over time masks them first. Only values with a
// time axis use 16-bit precision; pooled values stay in fp32.
#include "nnet/network.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/batch_norm.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/convolution.h>
#include <ATen/ops/dropout.h>
#include <ATen/ops/gelu.h>
#include <ATen/ops/hardtanh.h>
#include <ATen/ops/layer_norm.h>
#include <ATen/ops/leaky_relu.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/lstm.h>
#include <ATen/ops/max_pool2d.h>
#include <ATen/ops/scaled_dot_product_attention.h>
#include <ATen/ops/silu.h>

#include <algorithm>
#include <array>
#include <limits>

#include "graph/analysis.h"
#include "nnet/custom_operators.h"
#include "nnet/fused.h"
#include "nnet/fusion_plan.h"
#include "nnet/sync_batch_norm.h"
#include "nnet/winograd_conv.h"

namespace timbre {

namespace {

constexpr int64_t kChannelAxis = 1;
constexpr int64_t kFreqAxis = 2;
constexpr int64_t kTimeAxis = 3;
constexpr auto kChannelsLast = at::MemoryFormat::ChannelsLast;

// One run of a graph over one batch.
class Pass {
 public:
  // `mode` is null in inference.
  Pass(const Graph& graph, const TorchTensors& tensors, const Placement& placement, const std::vector<int64_t>& lengths,
       const TrainingMode* mode, const std::vector<Value>& outputs)
      : graph_(graph),
        tensors_(tensors),
        placement_(placement),
        lengths_(lengths),
        mode_(mode),
        outputs_(outputs),
        pooled_(mode != nullptr && mode->dropout > 0 ? PooledFrames(graph, outputs[0]) : -1),
        use_kernels_(mode != nullptr && mode->fuse && placement.device.is_cpu() && placement.dtype != at::kHalf &&
                     !placement.own.pooling),
        values_(graph.Nodes().size()),
        uses_(graph.CountUses(outputs)) {
    std::set<Value> unfused;
    if (mode != nullptr) {
      if (mode->layer_drop > 0) droppable_ = ResidualBranches(graph);
      unfused = mode->frozen_norms;
      for (const auto& [sum, branch] : droppable_) unfused.insert(sum);
    }
    plan_.emplace(graph, uses_, use_kernels_, unfused);
    uses_left_ = uses_;
  }

  std::vector<at::Tensor> Run(const at::Tensor& features) {
    features_ = features;
    for (value_ = 0; value_ < std::ssize(uses_); ++value_) {
      if (uses_[value_] == 0 || plan_->absorbed.contains(value_)) continue;
      node_ = &graph_.Nodes()[value_];
      const auto chain = plan_->norms.find(value_);
      values_[value_] =
          (chain != plan_->norms.end()
               ? ComputeChain(chain->second)
               : std::visit([this](const auto& operation) { return Compute(operation); }, node_->operation))
              .to(DtypeOf(node_->shape));
      ReleaseInputs(value_);
    }
    std::vector<at::Tensor> results;
    for (const Value output : outputs_) {
      const at::Tensor& value = values_[output];
      results.push_back(graph_.ShapeOf(output).has_time
                            ? value.flatten(kChannelAxis, kFreqAxis).transpose(1, 2).to(at::kFloat)
                            : value.flatten(1));
    }
    return results;
  }

 private:
  void ReleaseInputs(Value value) {
    for (const Value input : graph_.Nodes()[value].LiveInputs()) {
      if (--uses_left_[input] > 0) continue;
      values_[input].reset();
      if (plan_->absorbed.contains(input)) ReleaseInputs(input);
    }
  }

  at::ScalarType DtypeOf(const Shape& shape) const { return shape.has_time ? placement_.dtype : at::kFloat; }
  const at::Tensor& In(size_t i = 0) const { return values_[node_->inputs[i]]; }
  at::Tensor InAsResult(size_t i) const { return In(i).to(DtypeOf(node_->shape)); }
  const Shape& InShape() const { return graph_.ShapeOf(node_->inputs[0]); }
  bool Weighted() const { return node_->inputs.size() > 1; }

  // Returns an undefined tensor if the current node has no such parameter.
  at::Tensor Parameter(const char* name, at::ScalarType dtype = at::kFloat) const {
    const auto found = tensors_.find(node_->name + "." + name);
    return found == tensors_.end() ? at::Tensor() : found->second.to(dtype);
  }

  // True if the first input owns its memory and nothing else reads it, not even its own backward pass.
  bool MayOverwriteInput() const {
    return uses_[node_->inputs[0]] == 1 && !In().is_view() && !plan_->norms.contains(node_->inputs[0]) &&
           graph_.Nodes()[node_->inputs[0]].Is<op::Conv, op::BatchNorm, op::Add>();
  }

  // [batch, 1, 1, 1]: the number of frames of each item in the first input.
  at::Tensor Lengths() const {
    std::vector<int64_t> lengths = lengths_;
    for (int64_t& length : lengths) length = InShape().time.Length(length);
    return placement_.ToDevice(lengths).view({-1, 1, 1, 1});
  }

  at::Tensor Steps(int64_t begin, int64_t end) const {
    return at::arange(begin, end, at::dtype(at::kLong).device(placement_.device));
  }

  // [batch, 1, 1, time]: true past each item's end in the first input.
  const at::Tensor& PastEnd() {
    at::Tensor& mask = masks_[InShape().time];
    if (!mask.defined()) mask = Steps(0, In().size(kTimeAxis)) >= Lengths();
    return mask;
  }

  at::Tensor Masked(const at::Tensor& x, double fill = 0) {
    return lengths_.empty() ? x : x.clone().masked_fill_(PastEnd(), fill);
  }

  at::Tensor SumOverTime(const at::Tensor& x) { return Masked(x).sum(kTimeAxis, /*keepdim=*/true); }

  // Returns `sum` / max(frames - correction, 1).
  at::Tensor PerFrame(const at::Tensor& sum, int64_t correction = 0) const {
    if (lengths_.empty()) return sum / std::max<int64_t>(In().size(kTimeAxis) - correction, 1);
    return sum / (Lengths() - correction).clamp_min(1);
  }

  at::Tensor MeanOverTime(const at::Tensor& x) {
    return Weighted() ? SumOverTime(x * In(1)) : PerFrame(SumOverTime(x));
  }

  // Pads each item by reflection at its own ends.
  at::Tensor Reflected(int64_t pad) const {
    const int64_t frames = In().size(kTimeAxis);
    const at::Tensor last = (lengths_.empty() ? Steps(frames, frames + 1) : Lengths()) - 1;
    const at::Tensor index = (last - (last - Steps(-pad, frames + pad).abs()).abs()).clamp_min(0);
    return In().gather(kTimeAxis,
                       index.expand({In().size(0), In().size(kChannelAxis), In().size(kFreqAxis), frames + 2 * pad}));
  }

  // The input of a layer with weights, with dropout if the layer follows the pooling in training.
  at::Tensor InWithDropout() const {
    const bool drops = mode_ != nullptr && mode_->dropout > 0 && value_ > pooled_ && !node_->shape.has_time;
    return drops ? at::dropout(In(), mode_->dropout, /*train=*/true) : In();
  }

  FusedNormInputs NormInputs(const op::BatchNorm& norm, const NormChain& chain) const {
    const at::Tensor residual = chain.residual >= 0 ? values_[chain.residual] : at::Tensor();
    return {values_[chain.input],
            Parameter("weight"),
            Parameter("bias"),
            Parameter("running_mean"),
            Parameter("running_var"),
            residual,
            chain.relu_before,
            chain.relu_after,
            norm.momentum,
            norm.epsilon,
            mode_->norm_reducer};
  }

  at::Tensor ComputeChain(const NormChain& chain) {
    node_ = &graph_.Nodes()[chain.norm];
    return FusedNorm(NormInputs(std::get<op::BatchNorm>(node_->operation), chain));
  }

  // The mean and variance for a pooling node, cached so that Mean and Deviation share them; null if no kernel applies.
  const std::pair<at::Tensor, at::Tensor>* Moments() {
    const bool fuses = use_kernels_ && (!Weighted() || plan_->absorbed.contains(node_->inputs[1]));
    if (!fuses && !placement_.own.pooling) return nullptr;
    auto& moments = moments_[node_->inputs];
    if (moments.first.defined()) return &moments;
    moments = fuses
                  ? FusedMoments(In(), Weighted() ? values_[graph_.Nodes()[node_->inputs[1]].inputs[0]] : at::Tensor())
                  : MaskedMoments(In(), Weighted() ? In(1) : at::Tensor(), lengths_.empty() ? at::Tensor() : Lengths());
    return &moments;
  }

  // A 1x1 convolution of frames concatenated with a vector, without forming the concatenation.
  at::Tensor ConvOfParts(const at::Tensor& frames, const at::Tensor& vector) const {
    const at::Tensor weight = Parameter("weight").flatten(1);
    const int64_t channels = frames.size(kChannelAxis);
    const at::Tensor common =
        at::linear(vector.movedim(kChannelAxis, -1), weight.slice(1, channels), Parameter("bias"));
    return at::linear(frames.movedim(kChannelAxis, -1), weight.slice(1, 0, channels).to(frames.scalar_type()))
        .add(common.to(frames.scalar_type()))
        .movedim(-1, kChannelAxis);
  }

  at::Tensor Compute(const op::Input&) const { return features_.unsqueeze(1).permute({0, 3, 1, 2}); }

  at::Tensor Compute(const op::Conv& conv) {
    if (plan_->absorbed.contains(node_->inputs[0])) {
      const std::vector<Value>& parts = graph_.Nodes()[node_->inputs[0]].inputs;
      return ConvOfParts(values_[parts[0]], values_[parts[1]]);
    }
    at::Tensor x = InWithDropout();
    const bool reflect = conv.pad_time > 0 && conv.time_padding == op::Padding::kReflect;
    if (conv.pad_time > 0) x = reflect ? Reflected(conv.pad_time) : Masked(x);
    at::Tensor weight = Parameter("weight", x.scalar_type());
    if (weight.dim() == 3) weight = weight.unsqueeze(kFreqAxis);
    if (use_kernels_ && x.scalar_type() == at::kFloat && SuitsWinograd(conv, InShape()))
      return WinogradConv(conv, x, weight, Parameter("bias"));
    if (conv.PadBefore() != conv.PadAfter()) x = at::constant_pad_nd(x, {conv.PadBefore(), conv.PadAfter()});
    std::array<int64_t, 2> padding = {conv.pad_freq, conv.time_padding == op::Padding::kZeros ? conv.pad_time : 0};
    std::array<int64_t, 2> strides = {conv.stride_freq, conv.stride_time};
    // oneDNN's weight gradient for a strided 1x1 kernel overruns a buffer when there are few channels.
    if (conv.kernel_time * conv.kernel_freq == 1 && conv.stride_time * conv.stride_freq > 1) {
      if (conv.pad_time + conv.pad_freq > 0)
        x = at::constant_pad_nd(x, {padding[1], padding[1], padding[0], padding[0]});
      x = x.slice(kFreqAxis, 0, {}, strides[0]).slice(kTimeAxis, 0, {}, strides[1]);
      strides = {1, 1};
      padding = {0, 0};
    }
    // LibTorch infers the layout from the strides, which to() sets even for an axis of size 1.
    return at::convolution(x.to(kChannelsLast), weight.to(kChannelsLast), Parameter("bias", x.scalar_type()), strides,
                           padding, {conv.dilation_freq, conv.dilation_time}, /*transposed=*/false, {0, 0},
                           conv.groups);
  }

  at::Tensor Compute(const op::Linear&) const {
    const at::ScalarType dtype = In().scalar_type();
    return at::linear(InWithDropout().movedim(kChannelAxis, -1), Parameter("weight", dtype), Parameter("bias", dtype))
        .movedim(-1, kChannelAxis);
  }

  at::Tensor Compute(const op::BatchNorm& norm) const {
    const bool learns = mode_ != nullptr && !mode_->frozen_norms.contains(value_);
    if (learns && mode_->norm_reducer != nullptr) return SyncBatchNorm(NormInputs(norm, {.input = node_->inputs[0]}));
    return at::batch_norm(In(), Parameter("weight"), Parameter("bias"), Parameter("running_mean"),
                          Parameter("running_var"), learns, norm.momentum, norm.epsilon, /*cudnn_enabled=*/true);
  }

  at::Tensor Compute(const op::LayerNorm& norm) const {
    return at::layer_norm(In().to(at::kFloat).movedim(kChannelAxis, -1), {InShape().channels}, Parameter("weight"),
                          Parameter("bias"), norm.epsilon)
        .movedim(-1, kChannelAxis);
  }

  at::Tensor Compute(const op::Activation& activation) const {
    switch (activation.function) {
      case op::Function::kSigmoid: return In().sigmoid();
      case op::Function::kTanh: return In().tanh();
      case op::Function::kSilu: return at::silu(In());
      case op::Function::kGelu: return at::gelu(In());
      case op::Function::kLeakyRelu: return at::leaky_relu(In(), 0.01);
      case op::Function::kGeluTanh: return at::gelu(In(), "tanh");
      case op::Function::kRelu20: return at::hardtanh(In(), 0, 20);
      case op::Function::kRelu: break;
    }
    return MayOverwriteInput() ? In().relu_() : In().relu();
  }

  at::Tensor Compute(const op::MaxPool& pool) const { return at::max_pool2d(In(), {1, pool.frames}, {1, pool.stride}); }

  at::Tensor Compute(const op::InstanceNorm& norm) {
    const auto mean = [&](const at::Tensor& x) {
      const at::Tensor groups = MeanOverTime(x).unflatten(kChannelAxis, {-1, norm.group_channels});
      return groups.mean(2, /*keepdim=*/true).expand_as(groups).flatten(kChannelAxis, 2);
    };
    const at::Tensor centred = In().to(at::kFloat) - mean(In().to(at::kFloat));
    const at::Tensor scale = (mean(centred.square()) + norm.epsilon).rsqrt() * Parameter("weight").view({-1, 1, 1});
    return centred * scale + Parameter("bias").view({-1, 1, 1});
  }

  // The reverse direction runs forward on each item's own frames in reverse order.
  at::Tensor Compute(const op::Lstm& lstm) const {
    const at::Tensor x = In().to(at::kFloat).squeeze(kFreqAxis).transpose(1, 2);
    const auto reversed = [&](const at::Tensor& frames) {
      if (lengths_.empty()) return frames.flip(1);
      return frames.gather(
          1, (Lengths().view({-1, 1, 1}) - 1 - Steps(0, x.size(1)).view({-1, 1})).clamp_min(0).expand_as(frames));
    };
    const auto run = [&](const at::Tensor& frames, bool reverse) {
      std::vector<at::Tensor> weights;
      for (const char* name : {"weight_ih", "weight_hh", "bias_ih", "bias_hh"})
        weights.push_back(Parameter(op::Lstm::TensorName(name, reverse).c_str()));
      const at::Tensor zeros = x.new_zeros({1, x.size(0), lstm.hidden});
      return std::get<0>(at::lstm(frames, {zeros, zeros}, weights, /*has_biases=*/true, /*num_layers=*/1, /*dropout=*/0,
                                  /*train=*/mode_ != nullptr, /*bidirectional=*/false, /*batch_first=*/true));
    };
    return at::cat({run(x, false), reversed(run(reversed(x), true))}, 2).transpose(1, 2).unsqueeze(kFreqAxis);
  }

  at::Tensor Compute(const op::Abs&) const { return In().abs(); }

  at::Tensor Compute(const op::Add&) const {
    if (const auto found = droppable_.find(value_); found != droppable_.end()) {
      const at::Tensor kept = at::dropout(In().new_ones({In().size(0), 1, 1, 1}), mode_->layer_drop, /*train=*/true);
      return InAsResult(1 - found->second).addcmul(InAsResult(found->second), kept);
    }
    return MayOverwriteInput() && InShape() == node_->shape ? In().add_(InAsResult(1)) : InAsResult(0) + InAsResult(1);
  }

  at::Tensor Compute(const op::Multiply&) const { return InAsResult(0) * InAsResult(1); }

  at::Tensor Compute(const op::Concat&) const {
    const int64_t frequencies = std::max<int64_t>(node_->shape.frequencies, 1);
    const int64_t frames = node_->shape.has_time ? node_->shape.time.Length(features_.size(1)) : 1;
    std::vector<at::Tensor> parts(node_->inputs.size());
    for (size_t i = 0; i < parts.size(); ++i)
      parts[i] = InAsResult(i).movedim(kChannelAxis, -1).expand({-1, frequencies, frames, -1});
    return at::cat(parts, -1).movedim(-1, kChannelAxis);
  }

  at::Tensor Compute(const op::Slice& slice) const { return In().narrow(kChannelAxis, slice.first, slice.channels); }
  at::Tensor Compute(const op::Fold& fold) const {
    return Reshaped(fold.frequency_major ? In().transpose(kChannelAxis, kFreqAxis) : In(), node_->shape.channels)
        .contiguous(kChannelsLast);
  }

  at::Tensor Compute(const op::Unfold& unfold) const {
    return (unfold.frequency_major ? Reshaped(In(), unfold.frequencies).transpose(kChannelAxis, kFreqAxis)
                                   : Reshaped(In(), node_->shape.channels))
        .contiguous(kChannelsLast);
  }

  static at::Tensor Reshaped(const at::Tensor& x, int64_t rows) {
    return x.reshape({x.size(0), rows, -1, x.size(kTimeAxis)});
  }

  at::Tensor Compute(const op::Mean&) {
    return Moments() != nullptr ? Moments()->first : MeanOverTime(In().to(at::kFloat));
  }

  at::Tensor Compute(const op::Deviation& deviation) {
    const bool biased = deviation.biased || Weighted();
    if (const auto* moments = Moments()) {
      if (biased) return moments->second.clamp_min(deviation.epsilon).sqrt();
      const at::Tensor squares =
          lengths_.empty() ? moments->second * In().size(kTimeAxis) : moments->second * Lengths();
      return (PerFrame(squares, 1) + deviation.epsilon).sqrt();
    }
    const at::Tensor x = In().to(at::kFloat);
    const at::Tensor squares = (x - MeanOverTime(x)).square();
    if (biased) return MeanOverTime(squares).clamp_min(deviation.epsilon).sqrt();
    return (PerFrame(SumOverTime(squares), 1) + deviation.epsilon).sqrt();
  }

  at::Tensor Compute(const op::Softmax&) {
    const at::Tensor logits = Masked(In(), -std::numeric_limits<double>::infinity());
    return logits.movedim(kChannelAxis, -1).softmax(2, at::kFloat).movedim(-1, kChannelAxis);
  }

  at::Tensor Compute(const op::SegmentMean& mean) {
    const int64_t frames = In().size(kTimeAxis);
    const int64_t size = std::min<int64_t>(mean.frames, frames);
    const int64_t segments = (frames + size - 1) / size;
    // [batch, frequency, segment, frame in segment, channels]
    const at::Tensor split =
        at::constant_pad_nd(Masked(In()).movedim(kChannelAxis, -1), {0, 0, 0, segments * size - frames})
            .unflatten(2, {segments, size});
    const at::Tensor lengths = lengths_.empty() ? Steps(frames, frames + 1) : Lengths().unsqueeze(-1);
    const at::Tensor counts = (lengths - Steps(0, segments).view({-1, 1, 1}) * size).clamp(1, size);
    const at::Tensor means = (split.sum(3, /*keepdim=*/true, at::kFloat) / counts).to(In().scalar_type());
    return means.expand_as(split).flatten(2, 3).narrow(2, 0, frames).movedim(-1, kChannelAxis);
  }

  at::Tensor Compute(const op::Attention& attention) {
    // [batch, heads, time, channels of a head]
    const auto heads = [&](size_t i) {
      return Masked(In(i))
          .squeeze(kFreqAxis)
          .unflatten(kChannelAxis, {attention.heads, -1})
          .transpose(2, 3)
          .contiguous();
    };
    std::optional<at::Tensor> mask;
    if (attention.buckets > 0) {
      const at::Tensor bias = heads(3) * PositionBias(attention).to(In().scalar_type());
      mask = Masked(bias, -std::numeric_limits<double>::infinity()).to(In().scalar_type());
    } else if (!lengths_.empty()) {
      mask = PastEnd().logical_not();
    }
    return at::scaled_dot_product_attention(heads(0), heads(1), heads(2), mask)
        .transpose(2, 3)
        .reshape_as(In())
        .contiguous(kChannelsLast);
  }

  // [heads, queries, keys]
  at::Tensor PositionBias(const op::Attention& attention) const {
    const int64_t frames = In().size(kTimeAxis);
    const int64_t most = attention.max_distance;
    const at::Tensor offsets = Steps(1 - frames, frames).clamp(-most, most) + most;
    const at::Tensor buckets = placement_.ToDevice(attention.Buckets()).index_select(0, offsets);
    return Parameter("weight").t().index_select(1, buckets).unfold(1, frames, 1).flip(1);
  }

  at::Tensor Compute(const op::AddPositions& positions) const {
    const at::Tensor rows = Parameter("weight").index_select(0, Steps(0, In().size(kTimeAxis)) % positions.frames);
    return (In().movedim(kChannelAxis, -1) + rows).movedim(-1, kChannelAxis);
  }

  at::Tensor Compute(const op::Trim& trim) const {
    return In().narrow(kTimeAxis, 0, In().size(kTimeAxis) / trim.multiple * trim.multiple);
  }

  at::Tensor Compute(const op::Repeat& repeat) const {
    const at::Tensor frames = In().movedim(kChannelAxis, -1).unsqueeze(3);
    return frames.expand({-1, -1, -1, repeat.times, -1}).flatten(2, 3).movedim(-1, kChannelAxis);
  }

  at::Tensor Compute(const op::Dropout& dropout) const { return at::dropout(In(), dropout.rate, mode_ != nullptr); }
  at::Tensor Compute(const op::Choice& choice) const { return In(choice.selected); }
  at::Tensor Compute(const op::Scale& scale) const { return In().mul(scale.scale).add_(scale.shift); }

  at::Tensor Compute(const op::Average& average) const {
    return In().mean(average.over == op::Axis::kChannels ? kChannelAxis : kFreqAxis, /*keepdim=*/true, at::kFloat);
  }

  at::Tensor Compute(const op::Mix&) const {
    const at::Tensor shares = Parameter("weight").softmax(0).view({std::ssize(node_->inputs), -1, 1, 1});
    at::Tensor sum = In() * shares[0];
    for (int64_t i = 1; i < shares.size(0); ++i) sum = sum + In(i) * shares[i];
    return sum;
  }

  const Graph& graph_;
  const TorchTensors& tensors_;
  const Placement& placement_;
  const std::vector<int64_t>& lengths_;
  const TrainingMode* mode_;
  const std::vector<Value>& outputs_;
  Value pooled_;
  bool use_kernels_;
  at::Tensor features_;
  std::vector<at::Tensor> values_;
  std::vector<int> uses_;
  std::vector<int> uses_left_;
  std::map<TimeAxis, at::Tensor> masks_;
  std::map<Value, int> droppable_;
  std::optional<FusionPlan> plan_;
  std::map<std::vector<Value>, std::pair<at::Tensor, at::Tensor>> moments_;
  Value value_ = 0;
  const Node* node_ = nullptr;
};

}  // namespace

Network::Network(const Model& model, const Placement& placement) : graph_(model.graph), placement_(placement) {
  for (const ParameterSpec& spec : graph_.Parameters())
    tensors_[spec.name] = placement.ToDevice(model.tensors.at(spec.name));
}

at::Tensor Network::Forward(const at::Tensor& features, const std::vector<int64_t>& lengths, Value output) const {
  return Pass(graph_, tensors_, placement_, lengths, nullptr, {output}).Run(features)[0];
}

std::vector<at::Tensor> Network::ForwardInTraining(const at::Tensor& features, const std::vector<Value>& outputs,
                                                   const TrainingMode& mode) const {
  return Pass(graph_, tensors_, placement_, {}, &mode, outputs).Run(features);
}

Network Network::DetachedCopy() const {
  Network copy = *this;
  for (auto& [name, tensor] : copy.tensors_) tensor = tensor.detach();
  return copy;
}

void Network::PrepareForInference() {
  for (const Node& node : graph_.Nodes()) {
    if (!node.Is<op::Conv>() || !node.shape.has_time) continue;
    at::Tensor& weight = tensors_.at(node.name + ".weight");
    weight = (weight.dim() == 3 ? weight.unsqueeze(kFreqAxis) : weight).to(placement_.dtype).to(kChannelsLast);
  }
}

}  // namespace timbre
