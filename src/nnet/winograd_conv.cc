#include "nnet/winograd_conv.h"

#include <ATen/ops/convolution_backward.h>
#include <ATen/ops/empty.h>

#include "engine/products.h"
#include "nnet/autograd.h"
#include "nnet/cpu_loops.h"
#include "nnet/placement.h"

namespace timbre {

namespace {

engine::View ViewOfItem(const at::Tensor& x, int64_t item) {
  return {.data = engine::RowsOf(Data<float>(x) + item * x.stride(0)).data,
          .frames = x.size(3),
          .frequencies = x.size(2),
          .channels = x.size(1),
          .time_stride = 4 * x.size(1),
          .frequency_stride = 4 * x.size(1) * x.size(3)};
}

// `padding` and `dilation` are for frequency and time.
at::Tensor ConvolveOnEngine(const at::Tensor& x, const at::Tensor& weight, const at::Tensor& bias,
                            const std::vector<int64_t>& padding, const std::vector<int64_t>& dilation) {
  const auto size = [](const at::Tensor& tensor, int axis) { return static_cast<int>(tensor.size(axis)); };
  const op::Conv conv{.channels = size(weight, 0),
                      .kernel_time = size(weight, 3),
                      .kernel_freq = size(weight, 2),
                      .dilation_time = static_cast<int>(dilation[1]),
                      .pad_time = static_cast<int>(padding[1]),
                      .pad_freq = static_cast<int>(padding[0]),
                      .dilation_freq = static_cast<int>(dilation[0])};
  Graph graph;
  const Value flat = graph.Add({}, op::Input{.channels = size(x, 1) * size(x, 2)}, {});
  const Value input = graph.Add({}, op::Unfold{.frequencies = size(x, 2)}, {flat});
  const Value output = graph.Add("conv", conv, {input});
  engine::BumpAllocator packed;
  const engine::Step step = engine::OwnConvolutionStep({engine::ChosenKernels(),
                                                        graph,
                                                        {.node = output, .inputs = {input}, .output = output},
                                                        {.transform = engine::Transform::kWinograd4},
                                                        ToHost(weight).values,
                                                        bias.defined() ? ToHost(bias).values : Vector()},
                                                       packed);

  const Shape& shape = graph.ShapeOf(output);
  at::Tensor y = at::empty({x.size(0), conv.channels, shape.frequencies, shape.Frames(x.size(3))}, x.options(),
                           at::MemoryFormat::ChannelsLast);
  ParallelFor(x.size(0), [&](int64_t item) {
    thread_local engine::Workspace space;
    space.views = {{}, ViewOfItem(x, item), ViewOfItem(y, item)};
    step(space, 0, y.size(3));
  });
  return y;
}

struct WinogradFunction : torch::autograd::Function<WinogradFunction> {
  // NOLINTNEXTLINE(readability-identifier-naming)
  static at::Tensor forward(AutogradContext* context, const at::Tensor& input, const at::Tensor& weight,
                            const OptionalTensor& bias, const op::Conv* conv) {
    const at::Tensor x = Dense(input);
    const std::vector<int64_t> padding = {conv->pad_freq, conv->pad_time};
    const std::vector<int64_t> dilation = {conv->dilation_freq, conv->dilation_time};
    context->save_for_backward({x, weight});
    context->saved_data["padding"] = padding;
    context->saved_data["dilation"] = dilation;
    context->saved_data["bias"] = bias.has_value();
    return ConvolveOnEngine(x, weight, bias.value_or(at::Tensor()), padding, dilation);
  }

  // The input's gradient is a convolution of the output's, with the kernel reversed and its channel axes swapped.
  // NOLINTNEXTLINE(readability-identifier-naming)
  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    const variable_list saved = context->get_saved_variables();
    const at::Tensor& weight = saved[1];
    const at::Tensor gradient = Dense(gradients[0]);
    const std::vector<int64_t> padding = context->saved_data["padding"].toIntVector();
    const std::vector<int64_t> dilation = context->saved_data["dilation"].toIntVector();
    variable_list result(4);
    const std::array wanted = {false, context->needs_input_grad(1),
                               context->saved_data["bias"].toBool() && context->needs_input_grad(2)};
    if (wanted[1] || wanted[2]) {
      std::tie(std::ignore, result[1], result[2]) = at::convolution_backward(
          gradient, saved[0].to(at::MemoryFormat::ChannelsLast), weight.to(at::MemoryFormat::ChannelsLast),
          weight.size(0), {1, 1}, padding, dilation, /*transposed=*/false, {0, 0}, /*groups=*/1, wanted);
    }
    if (!context->needs_input_grad(0)) return result;
    const auto rest = [&](int axis) { return (weight.size(2 + axis) - 1) * dilation[axis] - padding[axis]; };
    result[0] = ConvolveOnEngine(gradient, weight.transpose(0, 1).flip({2, 3}), {}, {rest(0), rest(1)}, dilation);
    return result;
  }
};

}  // namespace

bool SuitsWinograd(const op::Conv& conv, const Shape& input) {
  return engine::BestTransform(conv, input, engine::Type::kF32) == engine::Transform::kWinograd4 &&
         conv.stride_freq == 1 && conv.time_padding == op::Padding::kZeros && conv.pad_time <= 2 * conv.dilation_time &&
         conv.pad_freq <= (conv.kernel_freq - 1) * conv.dilation_freq;
}

at::Tensor WinogradConv(const op::Conv& conv, const at::Tensor& x, const at::Tensor& weight, const at::Tensor& bias) {
  return WinogradFunction::apply(x, weight, IfDefined(bias), &conv);
}

}  // namespace timbre
