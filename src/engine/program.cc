#include "engine/program.h"

#include "base/module.h"
#include "base/ordered_pool.h"
#include "engine/fusion.h"
#include "engine/operation_steps.h"
#include "engine/panels.h"
#include "engine/products.h"

namespace timbre::engine {

namespace {

// bf16 and int8 are faster only for long dot products over many frames. Pooled values need full precision.
bool SuitsLowPrecision(const op::Conv& conv, const Shape& input) {
  return input.has_time && !IsDepthwise(conv, input.channels) && input.channels >= 4;
}

}  // namespace

Program::Program(Model model, const ProgramOptions& options) : options_(options) {
  model = SplitContextConvolutions(std::move(model));
  graph_ = model.graph;
  stages_ = Fuse(
      model, [&](const Node& node) { return !options.calibrating && MethodFor(model, node).winograd_outputs == 0; });
  FuseQuantizers(model);
  // Without hardware support, bf16 is slower to store than fp32, so it is then used only if asked for explicitly.
  const bool stores_bf16 = options.precision == Precision::kBf16 ||
                           (options.precision == Precision::kInt8 && options.kernels->multiplies_bf16);
  layout_.emplace(graph_, stages_, stores_bf16 ? Type::kBf16 : Type::kF32);
  OrderedPool pool(options.use_onednn ? 0 : PoolThreads(options.num_threads));
  for (const Stage& stage : stages_) {
    pool.Submit([&] {
      Step step = IsConvolution(stage) ? ConvolutionStep(model, stage)
                                       : OperationStep(*options.kernels, model, *layout_, stage);
      return [this, step = std::move(step)]() mutable { steps_.push_back(std::move(step)); };
    });
  }
  pool.DeliverAll();
}

bool Program::IsConvolution(const Stage& stage) const {
  return stage.node >= 0 && graph_.Nodes()[stage.node].AsConvolution();
}

bool Program::CanQuantize(const Node& node) const {
  constexpr int64_t kLongestSum = 65'000;  // The most int8 products whose sum always fits 32 bits.
  const std::optional<op::Conv> conv = node.AsConvolution();
  if (!conv) return false;
  const Shape& input = graph_.ShapeOf(node.inputs[0]);
  return SuitsLowPrecision(*conv, input) && conv->FanIn(input.channels) <= kLongestSum;
}

Program::Method Program::MethodFor(const Model& model, const Node& node) const {
  const op::Conv conv = *node.AsConvolution();
  const Shape& input = graph_.ShapeOf(node.inputs[0]);
  const Kernels& kernels = *options_.kernels;
  Method method{.use_onednn =
                    options_.use_onednn && SuitsLowPrecision(conv, input) && conv.pad_freq < conv.kernel_freq};
  const auto ranges = model.calibration.find(node.name);
  if (options_.precision == Precision::kInt8 && ranges != model.calibration.end() && CanQuantize(node)) {
    if (ranges->second.shape != std::vector<int64_t>{3, input.channels})
      throw Error("the model's calibration does not fit its layer {}. Run nnet-quantize again", Quote(node.name));
    method.ranges = &ranges->second;
    if (kernels.multiplies_u8) method.operands = Type::kU8;
    return method;
  }
  if (options_.precision != Precision::kFp32 && kernels.multiplies_bf16 && SuitsLowPrecision(conv, input))
    method.operands = Type::kBf16;
  if (!method.use_onednn) method.winograd_outputs = WinogradOutputs(conv, input, method.operands);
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
    if (!IsConvolution(stage) || !stage.before.IsAffine() || !stage.before.scale.empty()) continue;
    const Method method = MethodFor(model, graph_.Nodes()[stage.node]);
    Stage* const producer = producers[stage.inputs[0]];
    if (method.operands != Type::kU8 || producer == nullptr || readers[producer->output] > 1) continue;
    AppendQuantizer(*method.ranges, producer->after);
    producer->stores_u8 = true;
  }
}

Step Program::ConvolutionStep(Model& model, const Stage& stage) {
  const Node& node = graph_.Nodes()[stage.node];
  const op::Conv conv = *node.AsConvolution();
  const Method method = MethodFor(model, node);
  Convolution convolution(*options_.kernels, stage, conv, graph_.ShapeOf(node.inputs[0]),
                          std::move(model.tensors.at(node.name + ".weight").values),
                          conv.bias ? model.tensors.at(node.name + ".bias").values : Vector(), method.operands,
                          method.ranges);
  if (!method.use_onednn) return OwnConvolutionStep(std::move(convolution), method.winograd_outputs, weights_);
  Step step;
  void* entry = LoadModuleEntry("libtimbre-onednn.so", "TimbreOneDnnProducts", "oneDNN");
  reinterpret_cast<decltype(&TimbreOneDnnProducts)>(entry)(convolution, step);
  return step;
}

Vector Program::Run(const Matrix& features, Workspace& space,
                    const std::function<void(const Stage&)>& before_stage) const {
  layout_->SetViews(features, space);
  for (size_t i = 0; i < stages_.size(); ++i) {
    if (before_stage) before_stage(stages_[i]);
    RunStage(i, space, 0, space.views[stages_[i].output].frames);
  }
  return Output(space);
}

Vector Program::Output(const Workspace& space) const {
  const View& output = space.views[stages_.back().output];
  Vector values(output.frames * output.channels);
  options_.kernels->map(output.AlongTime(0), RowsOf(values.data(), output.channels), output.frames, output.channels,
                        {});
  return values;
}

}  // namespace timbre::engine
