#include "engine/program.h"

#include <cstring>
#include <set>

#include "base/module.h"
#include "base/ordered_pool.h"
#include "engine/fusion.h"
#include "engine/operation_steps.h"
#include "engine/panels.h"
#include "engine/products.h"
#include "engine/quantizer.h"
#include "engine/strassen.h"

namespace timbre::engine {

namespace {

// In a larger network, a few percent of the time are not worth gigabytes of memory.
constexpr int64_t kMostWeightsForStrassen = 128'000'000;

// bf16 and int8 are faster only for long dot products over many frames. Pooled values need full precision.
bool SuitsLowPrecision(const op::Conv& conv, const Shape& input) {
  return input.has_time && !IsDepthwise(conv, input.channels) && input.channels >= 4;
}

}  // namespace

Program::Program(Model model, const ProgramOptions& options) : options_(options) {
  model = SplitContextConvolutions(std::move(model));
  graph_ = model.graph;
  int64_t weights = 0;
  for (const auto& [name, tensor] : model.tensors) weights += std::ssize(tensor.values);
  affords_strassen_ = weights <= kMostWeightsForStrassen;
  FindSegments();
  stages_ = Fuse(model, [&](const Node& node) {
    if (options.calibrating) return false;
    const Method method = MethodFor(model, node);
    return method.transform == Transform::kNone || method.operands == Type::kU8;
  });
  FuseQuantizers(model);
  // Without hardware support, bf16 is slower to store than fp32, so it is then used only if asked for explicitly.
  const bool stores_bf16 = options.precision == Precision::kBf16 ||
                           (options.precision == Precision::kInt8 && options.kernels->multiplies_bf16);
  layout_.emplace(graph_, stages_, stores_bf16 ? Type::kBf16 : Type::kF32);
  OrderedPool pool(options.use_onednn ? 0 : PoolThreads(options.num_threads));
  for (const Stage& stage : stages_) {
    split_units_.push_back(SplitUnitOf(model, stage));
    pool.Submit([&] {
      Step step = IsConvolution(stage) ? ConvolutionStep(model, stage)
                                       : OperationStep(*options.kernels, model, *layout_, stage);
      if (segment_frames_[stage.output] > 0) step = OncePerSegment(stage, std::move(step));
      return [this, step = std::move(step)]() mutable { steps_.push_back(std::move(step)); };
    });
  }
  pool.DeliverAll();
}

// CAM++ makes its masks from the means of segments, frame by frame.
void Program::FindSegments() {
  for (const Node& node : graph_.Nodes()) {
    const std::optional<op::Conv> conv = node.AsConvolution();
    const bool reads_one_frame =
        conv ? conv->kernel_time == 1 && conv->stride_time == 1 && conv->pad_time == 0 : IsPointwise(node);
    std::set<int64_t> of_inputs;
    for (const Value input : node.inputs) {
      if (graph_.ShapeOf(input).has_time) of_inputs.insert(segment_frames_[input]);
    }
    const auto* mean = node.As<op::SegmentMean>();
    segment_frames_.push_back(mean != nullptr                            ? mean->frames
                              : reads_one_frame && of_inputs.size() == 1 ? *of_inputs.begin()
                                                                         : 0);
  }
}

Step Program::OncePerSegment(const Stage& stage, Step step) const {
  if (stage.node >= 0 && graph_.Nodes()[stage.node].Is<op::SegmentMean>()) return step;
  return [step = std::move(step), value = stage.output, frames = segment_frames_[stage.output]](
             Workspace& space, int64_t begin, int64_t end) {
    const View& out = space.views[value];
    for (int64_t first = begin; first < end; first = (first / frames + 1) * frames) {
      step(space, first, first + 1);
      for (int64_t time = first + 1; time < std::min((first / frames + 1) * frames, end); ++time) {
        for (int64_t f = 0; f < out.frequencies; ++f)
          std::memcpy(out.At(time, f), out.At(first, f), out.channels * SizeOf(out.type));
      }
    }
  };
}

int64_t Program::SplitUnitOf(const Model& model, const Stage& stage) const {
  if (stage.node < 0) return 1;
  const Node& node = graph_.Nodes()[stage.node];
  if (!IsConvolution(stage)) return node.Is<op::Softmax, op::SegmentMean, op::Lstm>() ? 0 : 1;
  const Method method = MethodFor(model, node);
  // oneDNN may sum in another order for a tile of another size.
  if (method.use_onednn) return 0;
  if (method.use_strassen) return 2;
  return method.transform == Transform::kNone
             ? 1
             : int64_t{FramesOf(method.transform)} * node.AsConvolution()->dilation_time;
}

bool Program::IsConvolution(const Stage& stage) const {
  return stage.node >= 0 && graph_.Nodes()[stage.node].AsConvolution();
}

bool Program::CanQuantize(const Node& node) const {
  constexpr int64_t kLongestSum = 65'000;  // The most int8 products whose sum always fits 32 bits.
  const std::optional<op::Conv> conv = node.AsConvolution();
  if (!conv) return false;
  const Shape& input = graph_.ShapeOf(node.inputs[0]);
  return SuitsLowPrecision(*conv, input) && segment_frames_[node.inputs[0]] == 0 &&
         conv->FanIn(input.channels) <= kLongestSum;
}

Method Program::MethodFor(const Model& model, const Node& node) const {
  const op::Conv conv = *node.AsConvolution();
  const Shape& input = graph_.ShapeOf(node.inputs[0]);
  const Kernels& kernels = *options_.kernels;
  Method method{.use_onednn =
                    options_.use_onednn && SuitsLowPrecision(conv, input) && conv.pad_freq < conv.kernel_freq};
  const auto ranges = model.calibration.find(node.name);
  if (options_.precision == Precision::kInt8 && ranges != model.calibration.end() && CanQuantize(node)) {
    if (ranges->second.shape != std::vector<int64_t>{3, input.channels})
      throw Error("the model's calibration does not fit its layer {}. Run nnet-quantize again", Quote(node.name));
    const bool has_short_sums = kernels.byte_products == ByteProducts::kShortSums;
    // Weights are limited in eights of inputs, so a group must start at one.
    if (has_short_sums && conv.groups > 1 && input.channels / conv.groups % 8 != 0) return method;
    method.ranges = &ranges->second;
    if (kernels.byte_products == ByteProducts::kNone) return method;
    method.operands = Type::kU8;
    method.use_onednn &= !has_short_sums && kernels.byte_offset == 0;
    if (!method.use_onednn) method.transform = BestTransform(conv, input, method.operands);
    return method;
  }
  if (options_.precision != Precision::kFp32 && kernels.multiplies_bf16 && SuitsLowPrecision(conv, input))
    method.operands = Type::kBf16;
  if (!method.use_onednn) method.transform = BestTransform(conv, input, method.operands);
  method.use_strassen = !method.use_onednn && method.operands == Type::kF32 && method.transform == Transform::kNone &&
                        affords_strassen_ && SuitsStrassen(conv, input);
  return method;
}

// If only an int8 convolution reads another convolution's output, that output is stored already quantised.
void Program::FuseQuantizers(const Model& model) {
  std::vector<int> readers(graph_.Nodes().size());
  std::vector<Stage*> producers(readers.size());
  for (Stage& stage : stages_) {
    for (const Value value : stage.Reads()) ++readers[value];
    if (IsConvolution(stage)) producers[stage.output] = &stage;
  }
  for (const Stage& stage : stages_) {
    if (!IsConvolution(stage) || !stage.before.IsIdentity()) continue;
    const Method method = MethodFor(model, graph_.Nodes()[stage.node]);
    Stage* const producer = producers[stage.inputs[0]];
    if (method.operands != Type::kU8 || producer == nullptr || readers[producer->output] > 1) continue;
    InputQuantizer(*method.ranges).AppendTo(producer->after);
    producer->stores_u8 = true;
  }
}

Step Program::ConvolutionStep(Model& model, const Stage& stage) {
  const Node& node = graph_.Nodes()[stage.node];
  const op::Conv conv = *node.AsConvolution();
  const Method method = MethodFor(model, node);
  Convolution convolution(*options_.kernels, graph_, stage, method,
                          std::move(model.tensors.at(node.name + ".weight").values),
                          conv.bias ? model.tensors.at(node.name + ".bias").values : Vector());
  if (method.use_strassen) return StrassenStep(std::move(convolution), weights_);
  if (!method.use_onednn) return OwnConvolutionStep(std::move(convolution), weights_);
  Step step;
  void* entry = LoadModuleEntry("libtimbre-onednn.so", "TimbreOneDnnProducts", "oneDNN");
  reinterpret_cast<decltype(&TimbreOneDnnProducts)>(entry)(convolution, step);
  return step;
}

Vector Program::Output(const Workspace& space) const {
  const View& output = space.views[stages_.back().output];
  Vector values(output.frames * output.channels);
  options_.kernels->map(output.AlongTime(0), RowsOf(values.data(), output.channels), output.frames, output.channels,
                        {});
  return values;
}

}  // namespace timbre::engine
