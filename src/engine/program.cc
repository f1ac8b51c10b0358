#include "engine/program.h"

#include "base/module.h"
#include "base/ordered_pool.h"
#include "engine/fusion.h"
#include "engine/glue.h"
#include "engine/panels.h"
#include "engine/products.h"

namespace timbre::engine {

namespace {

// Narrow numbers pay only in long sums over frames. What has been pooled needs its precision.
bool PaysToNarrow(const op::Conv& conv, const Shape& input) {
  return input.has_time && !IsDepthwise(conv, input.channels) && input.channels >= 4;
}

}  // namespace

Program::Program(Model model, const ProgramOptions& options) : options_(options) {
  model = SplitJoinedVectors(std::move(model));
  graph_ = model.graph;
  stages_ =
      Fuse(model, [&](const Node& node) { return !options.watched && MethodFor(model, node).winograd_outputs == 0; });
  QuantizeEarly(model);
  // Without hardware for it, bf16 is slower to store than fp32. It is then used only if asked for by name.
  const bool narrow = options.precision == Precision::kBf16 ||
                      (options.precision == Precision::kInt8 && options.kernels->multiplies_bf16);
  layout_.emplace(graph_, stages_, narrow ? Type::kBf16 : Type::kF32);
  OrderedPool pool(options.use_onednn ? 0 : PoolThreads(options.num_threads));
  for (const Stage& stage : stages_) {
    pool.Submit([&] {
      Step step =
          IsConvolution(stage) ? ConvolutionStep(model, stage) : GlueStep(*options.kernels, model, *layout_, stage);
      return [this, step = std::move(step)]() mutable { steps_.push_back(std::move(step)); };
    });
  }
  pool.DeliverAll();
}

bool Program::IsConvolution(const Stage& stage) const {
  return stage.node >= 0 && graph_.Nodes()[stage.node].AsConvolution();
}

bool Program::CanQuantize(const Node& node) const {
  constexpr int64_t kLongestSum = 65'000;  // Of products that 32 bits always hold.
  const std::optional<op::Conv> conv = node.AsConvolution();
  if (!conv) return false;
  const Shape& input = graph_.ShapeOf(node.inputs[0]);
  return PaysToNarrow(*conv, input) &&
         input.channels / conv->groups * conv->kernel_time * conv->kernel_freq <= kLongestSum;
}

Program::Method Program::MethodFor(const Model& model, const Node& node) const {
  const op::Conv conv = *node.AsConvolution();
  const Shape& input = graph_.ShapeOf(node.inputs[0]);
  const Kernels& kernels = *options_.kernels;
  Method method{.use_onednn = options_.use_onednn && PaysToNarrow(conv, input) && conv.pad_freq < conv.kernel_freq};
  const auto ranges = model.calibration.find(node.name);
  if (options_.precision == Precision::kInt8 && ranges != model.calibration.end() && CanQuantize(node)) {
    if (ranges->second.shape != std::vector<int64_t>{3, input.channels})
      throw Error("the model's calibration does not fit its layer {}. Run nnet-quantize again", Quote(node.name));
    method.ranges = &ranges->second;
    if (kernels.multiplies_u8) method.operands = Type::kU8;
    return method;
  }
  if (options_.precision != Precision::kFp32 && kernels.multiplies_bf16 && PaysToNarrow(conv, input))
    method.operands = Type::kBf16;
  if (!method.use_onednn) method.winograd_outputs = WinogradOutputs(conv, input, method.operands);
  return method;
}

// What only passes from one convolution to another is stored as the second multiplies it.
void Program::QuantizeEarly(const Model& model) {
  std::vector<int> readers(graph_.Nodes().size());
  std::vector<Stage*> makers(readers.size());
  for (Stage& stage : stages_) {
    for (const Value value : stage.Reads()) ++readers[value];
    if (IsConvolution(stage)) makers[stage.output] = &stage;
  }
  for (const Stage& stage : stages_) {
    if (!IsConvolution(stage) || !stage.before.IsAffine() || !stage.before.scale.empty()) continue;
    const Method method = MethodFor(model, graph_.Nodes()[stage.node]);
    Stage* const maker = makers[stage.inputs[0]];
    if (method.operands != Type::kU8 || maker == nullptr || readers[maker->output] > 1) continue;
    AppendQuantizer(*method.ranges, maker->after);
    maker->stores_u8 = true;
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
  if (!method.use_onednn) return OwnProducts(std::move(convolution), method.winograd_outputs, weights_);
  Step step;
  void* entry = LoadModuleEntry("libtimbre-onednn.so", "TimbreOneDnnProducts", "oneDNN");
  reinterpret_cast<decltype(&TimbreOneDnnProducts)>(entry)(convolution, step);
  return step;
}

Vector Program::Run(const Matrix& features, Workspace& space, const std::function<void(const Stage&)>& watch) const {
  layout_->Arrange(features, space);
  for (size_t i = 0; i < stages_.size(); ++i) {
    if (watch) watch(stages_[i]);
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
