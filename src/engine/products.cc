#include "engine/products.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>

#include "engine/panels.h"

namespace timbre::engine {

namespace {

constexpr int64_t kTileBytes = int64_t{128} << 10;
constexpr int kMaxComponents = 6;
constexpr int kWidestPanel = 64;

// An odd number of cache lines, since rows a large power of two apart would compete for the same cache sets.
int64_t PitchFor(int64_t bytes) { return (DivideUp(bytes, kCacheLine) | 1) * kCacheLine; }

// A row of a product is a frame, or with Winograd a group of frames that are one dilation apart.
class TiledConvolution {
 public:
  TiledConvolution(Convolution convolution, int winograd_outputs, BumpAllocator& allocator)
      : convolution_(std::move(convolution)),
        conv_(convolution_.Conv()),
        kernels_(convolution_.KernelSet()),
        outputs_(winograd_outputs),
        panels_(convolution_, outputs_, allocator),
        position_bytes_(convolution_.InChannels() * SizeOf(convolution_.Operands())),
        pitch_(PitchFor(convolution_.StagedFrameBytes())),
        row_stride_(outputs_ > 0 ? PitchFor(pitch_ * panels_.planes) : pitch_ * convolution_.StagedStride()),
        tile_rows_(std::max<int64_t>(kTileBytes / row_stride_ / kBlockRows, 2) * kBlockRows),
        zeros_(outputs_ > 0 ? convolution_.InChannels() * convolution_.InFrequencies() : 0) {}

  void Run(Workspace& space, int64_t begin, int64_t end) const {
    const int64_t most = std::min(tile_rows_, end - begin);
    const int64_t bytes =
        (outputs_ > 0 ? most * row_stride_ : convolution_.StagedFrames(most) * pitch_) + 4L * kWidestPanel;
    std::byte* const staged = space.staged.AtLeast(bytes);
    // A word may reach past its channels. The weights there are zero, which cancels any stale number but a NaN.
    if (position_bytes_ % 4 != 0 || conv_.groups > 1) std::memset(staged, 0, bytes);

    const int64_t step = outputs_ > 0 ? conv_.dilation_time : 1;
    const int64_t tile_frames = tile_rows_ * std::max(outputs_, 1);
    for (int64_t start = begin; start < end; start += tile_frames * step) {
      for (int64_t time = start; time < std::min(start + step, end); ++time) {
        const int64_t frames = std::min(tile_frames, DivideUp(end - time, step));
        if (outputs_ > 0) {
          StageComponents(convolution_.Input(space), time, DivideUp(frames, outputs_), staged);
        } else {
          convolution_.StageTile(space, time, frames, staged, pitch_);
        }
        for (const Panels::Panel& panel : panels_.all)
          MultiplyTile(space, panel, staged, {time, step, frames, panel.first_channel, panel.channels});
      }
    }
  }

 private:
  void StageComponents(const View& in, int64_t begin, int64_t groups, std::byte* staged) const {
    const bool dense = in.frequencies == 1 || in.frequency_stride == in.channels * SizeOf(in.type);
    const int64_t parts = dense ? 1 : in.frequencies;
    std::array<const std::byte*, kMaxComponents> rows{};
    for (int64_t group = 0; group < groups; ++group) {
      for (int64_t part = 0; part < parts; ++part) {
        for (int i = 0; i < panels_.planes; ++i) {
          const int64_t time = begin - conv_.PadBefore() + (group * outputs_ + i) * conv_.dilation_time;
          rows[i] = time >= 0 && time < in.frames ? in.At(time, part) : RowsOf(zeros_.data()).data;
        }
        const Rows out{staged + group * row_stride_ + part * position_bytes_, pitch_, convolution_.Operands()};
        kernels_.to_components(outputs_, rows.data(), in.type, out, in.frequencies / parts * in.channels);
      }
    }
  }

  // The product for the first plane; the caller advances it to the others.
  Product ProductAt(const Panels::Panel& panel, const std::byte* rows, int64_t frequency, float* sums) const {
    const Convolution::Taps& taps = convolution_.TapsAt(frequency);
    const int64_t run_bytes = panels_.words * panel.vectors * kernels_.lanes * 4;
    Product product{
        .input = rows + taps.frequency * position_bytes_ + panel.first_input * SizeOf(convolution_.Operands()),
        .row_stride = row_stride_,
        .weights = panel.weights + taps.first * run_bytes,
        .taps = outputs_ > 0 ? 1 : conv_.kernel_time,
        .tap_stride = conv_.dilation_time * pitch_,
        .weight_tap_stride = conv_.kernel_freq * run_bytes,
        .runs = taps.count,
        .run_stride = conv_.dilation_freq * position_bytes_,
        .words = panels_.words,
        .sums = sums};
    if (taps.count > 1 && product.run_stride == 4 * product.words) product.words *= std::exchange(product.runs, 1);
    return product;
  }

  void MultiplyTile(const Workspace& space, const Panels::Panel& panel, const std::byte* staged,
                    const Convolution::Patch& tile) const {
    alignas(kCacheLine) std::array<float, size_t{kMaxComponents} * kBlockRows * kWidestPanel> components;
    alignas(kCacheLine) std::array<float, size_t{kMaxComponents} * kBlockRows * kWidestPanel> sums;
    const int width = panel.vectors * kernels_.lanes;
    const int64_t frames_in_a_row = std::max(outputs_, 1);
    const int64_t tile_rows = DivideUp(tile.frames, frames_in_a_row);
    for (int64_t row = 0, rows = 0; row < tile_rows; row += rows) {
      // Rows are spread evenly over the remaining blocks, since a block of very few rows is slow.
      const int64_t left = tile_rows - row;
      rows = DivideUp(left, DivideUp(left, kBlockRows));
      const ProductKernel multiply = panels_.depthwise ? kernels_.depthwise_product(rows, panel.vectors)
                                                       : kernels_.product(convolution_.Operands(), rows, panel.vectors);
      Convolution::Patch patch = tile;
      patch.time += row * frames_in_a_row * tile.step;
      patch.frames = std::min(rows * frames_in_a_row, tile.frames - row * frames_in_a_row);
      Convolution::Epilogue epilogue(convolution_, space, patch);
      for (int64_t frequency = 0; frequency < convolution_.OutFrequencies(); ++frequency) {
        epilogue.Prefetch();
        Product product =
            ProductAt(panel, staged + row * row_stride_, frequency, outputs_ > 0 ? components.data() : sums.data());
        for (int plane = 0; plane < (outputs_ > 0 ? panels_.planes : 1); ++plane) {
          multiply(product);
          product.input += pitch_;
          product.weights += product.weight_tap_stride;
          product.sums += int64_t{kBlockRows} * width;
        }
        if (outputs_ > 0) kernels_.from_components(outputs_, components.data(), rows, width, sums.data());
        epilogue.Apply(RowsOf(sums.data(), width));
      }
    }
  }

  Convolution convolution_;
  const op::Conv& conv_;
  const Kernels& kernels_;
  int outputs_;
  Panels panels_;
  int64_t position_bytes_;
  int64_t pitch_;
  int64_t row_stride_;
  int64_t tile_rows_;
  Vector zeros_;
};

}  // namespace

int WinogradOutputs(const op::Conv& conv, const Shape& input, Type operands) {
  const bool pays = input.channels * conv.kernel_freq >= 96 && conv.channels >= 32;
  if (!pays || conv.kernel_time != 3 || conv.stride_time > 1 || conv.groups > 1 || operands == Type::kU8 ||
      conv.time_padding == op::Padding::kReflect || !input.has_time)
    return 0;
  return operands == Type::kF32 ? 4 : 2;
}

Step OwnConvolutionStep(Convolution convolution, int winograd_outputs, BumpAllocator& allocator) {
  return std::bind_front(&TiledConvolution::Run,
                         std::make_shared<TiledConvolution>(std::move(convolution), winograd_outputs, allocator));
}

}  // namespace timbre::engine
