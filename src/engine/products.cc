#include "engine/products.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>

#include "engine/panels.h"

namespace timbre::engine {

namespace {

constexpr int kMaxComponents = 6;

// A row of a product is a frame, or with a Transform, a group of frames that are one dilation apart.
class TiledConvolution {
 public:
  TiledConvolution(Convolution convolution, BumpAllocator& allocator)
      : convolution_(std::move(convolution)),
        conv_(convolution_.Conv()),
        kernels_(convolution_.KernelSet()),
        transform_(convolution_.FastAlgorithm()),
        group_frames_(FramesOf(transform_)),
        panels_(convolution_, allocator),
        position_bytes_(convolution_.InChannels() * SizeOf(convolution_.Operands())),
        pitch_(FramePitch()),
        row_stride_(Transforms() ? OddCacheLines(pitch_ * panels_.planes) : pitch_ * convolution_.StagedStride()),
        tile_rows_(TileRows()) {}

  void Run(Workspace& space, int64_t begin, int64_t end) const {
    begin *= convolution_.FramesInOne();
    end *= convolution_.FramesInOne();
    const int64_t most = std::min(tile_rows_, end - begin);
    const int64_t bytes =
        (Transforms() ? most * row_stride_ : convolution_.StagedFrames(most) * pitch_) + 4L * kWidestPanel;
    std::byte* const staged = space.staged.AtLeast(bytes);
    // A word may reach past its channels. The weights there are zero, which cancels any stale number but a NaN.
    if (position_bytes_ % 4 != 0 || conv_.groups > 1) std::memset(staged, 0, bytes);

    const int64_t step = Transforms() ? conv_.dilation_time : 1;
    const int64_t tile_frames = tile_rows_ * group_frames_;
    for (int64_t start = begin; start < end; start += tile_frames * step) {
      const View in = Transforms() ? InputOfTransform(space, start, std::min(tile_frames * step, end - start)) : View();
      for (int64_t time = start; time < std::min(start + step, end); ++time) {
        const Tile tile{staged, time, step, std::min(tile_frames, DivideUp(end - time, step))};
        if (Transforms()) {
          StageComponents(in, time, DivideUp(tile.frames, group_frames_), staged);
        } else {
          convolution_.StageTile(space, time, tile.frames, staged, pitch_);
        }
        for (const Panels::Panel& panel : panels_.all) MultiplyTile(space, panel, tile);
      }
    }
  }

 private:
  struct Tile {
    const std::byte* staged;
    int64_t time;
    int64_t step;
    int64_t frames;
  };

  bool Transforms() const { return transform_ != Transform::kNone; }

  // Short frames are adjacent, so that all taps in time are one run.
  int64_t FramePitch() const {
    const int64_t bytes = convolution_.StagedFrameBytes();
    return bytes <= 4 * kCacheLine && bytes % 4 == 0 ? bytes : OddCacheLines(bytes);
  }

  // All weights are read once for each tile, so more of them call for a larger tile, up to what a core's cache holds.
  int64_t TileRows() const {
    const int64_t bytes = std::clamp<int64_t>(2 * panels_.bytes, 64 << 10, 256 << 10);
    const int64_t least_blocks = Transforms() ? 1 : 2;
    return std::max(bytes / (row_stride_ * kBlockRows), least_blocks) * kBlockRows;
  }

  // In 8 bits, components are made of quantised frames. If the input is not stored so, the needed part is staged first.
  View InputOfTransform(Workspace& space, int64_t begin, int64_t outputs) const {
    View in = convolution_.Input(space);
    if (convolution_.Operands() != Type::kU8 || in.type == Type::kU8) return in;
    in.data = space.scratch.AtLeast(convolution_.StagedFrames(outputs) * pitch_);
    convolution_.StageTile(space, begin, outputs, in.data, pitch_);
    in.origin = begin - conv_.PadBefore();
    in.frames = in.origin + convolution_.StagedFrames(outputs);
    in.time_stride = pitch_;
    in.frequency_stride = position_bytes_;
    in.type = Type::kU8;
    return in;
  }

  void StageComponents(const View& in, int64_t begin, int64_t groups, std::byte* staged) const {
    const int64_t parts = in.IsFrameDense() ? 1 : in.frequencies;
    std::array<const std::byte*, kMaxComponents> rows{};
    for (int64_t group = 0; group < groups; ++group) {
      for (int64_t part = 0; part < parts; ++part) {
        for (int i = 0; i < panels_.planes; ++i) {
          const int64_t time = begin - conv_.PadBefore() + (group * group_frames_ + i) * conv_.dilation_time;
          rows[i] = time >= 0 && time < in.frames ? in.At(time, part) : convolution_.ZeroFrame();
        }
        const Rows out{staged + group * row_stride_ + part * position_bytes_, pitch_, convolution_.Operands()};
        kernels_.to_components(transform_, rows.data(), in.type, out, in.frequencies / parts * in.channels);
      }
    }
  }

  // One block, and with a Transform, its first component.
  Product ProductAt(const Panels::Panel& panel, const std::byte* rows, int64_t frequency) const {
    const Convolution::Taps& taps = convolution_.TapsAt(frequency);
    const int64_t run_bytes = panels_.words * panel.vectors * kernels_.lanes * 4;
    Product product{
        .input = rows + taps.frequency * position_bytes_ + panel.first_input * SizeOf(convolution_.Operands()),
        .row_stride = row_stride_,
        .weights = panel.weights + taps.first * run_bytes,
        .taps = Transforms() ? 1 : conv_.kernel_time,
        .tap_stride = conv_.dilation_time * pitch_,
        .weight_tap_stride = conv_.kernel_freq * run_bytes,
        .runs = taps.count,
        .run_stride = conv_.dilation_freq * position_bytes_,
        .words = panels_.words};
    if (panels_.depthwise || taps.count == 0) return product;
    if (product.run_stride == 4 * product.words) product.words *= std::exchange(product.runs, 1);
    if (product.runs == 1 && taps.count == conv_.kernel_freq && product.tap_stride == 4 * product.words)
      product.words *= std::exchange(product.taps, 1);
    return product;
  }

  ProductKernel KernelFor(const Panels::Panel& panel, int64_t rows) const {
    return panels_.depthwise ? kernels_.depthwise_product(rows, panel.vectors)
                             : kernels_.product(convolution_.Operands(), rows, panel.vectors);
  }

  // The next panel's weights are fetched bit by bit over the whole tile, since they may have to come from memory.
  class Prefetcher {
   public:
    Prefetcher(const Panels& panels, const Panels::Panel& panel, int64_t passes)
        : next_((&panel == &panels.all.back() ? panels.all[0] : (&panel)[1]).weights),
          step_(panels.bytes > 128 << 10 ? DivideUp(panel.bytes / panels.planes / panels.words, passes) : 0) {}

    void Share(Product& product) {
      product.prefetch = next_;
      product.prefetch_step = step_;
      next_ += step_ * product.blocks * product.taps * product.runs * product.words;
    }

   private:
    const std::byte* next_;
    int64_t step_;
  };

  void MultiplyTile(const Workspace& space, const Panels::Panel& panel, const Tile& tile) const {
    const int64_t frequencies = convolution_.OutFrequencies();
    const int64_t block_frames = kBlockRows * group_frames_;
    Prefetcher prefetcher(panels_, panel, DivideUp(tile.frames, block_frames) * frequencies * conv_.kernel_freq);
    for (int64_t done = 0, blocks = 1; done < tile.frames; done += blocks * block_frames) {
      const int64_t frames = std::min(block_frames, tile.frames - done);
      const ProductKernel multiply = KernelFor(panel, DivideUp(frames, group_frames_));
      const std::byte* const rows = tile.staged + done / group_frames_ * row_stride_;
      Convolution::Patch patch{tile.time + done * tile.step, tile.step, 0, panel.first_channel, panel.channels};
      Epilogue epilogue = convolution_.EpilogueAt(space, patch);
      for (; patch.frequency < frequencies; ++patch.frequency) {
        Product product = ProductAt(panel, rows, patch.frequency);
        if (Transforms()) {
          alignas(kCacheLine) std::array<float, size_t{kMaxComponents} * kBlockRows * kWidestPanel> sums;
          product.blocks = panels_.planes;
          product.input_step = pitch_;
          product.weight_step = product.weight_tap_stride;
          product.sums = sums.data();
          prefetcher.Share(product);
          epilogue.Prefetch(frames);
          multiply(product);
          const int64_t width = int64_t{panel.vectors} * kernels_.lanes;
          kernels_.from_components({transform_, sums.data(), frames, width, convolution_.OddOffsetsAt(patch)},
                                   epilogue);
          epilogue.Advance();
          continue;
        }
        // One call takes all full blocks of the tile, or all adjacent frequencies that have the whole kernel.
        if (frequencies == 1) {
          product.blocks = blocks = std::max<int64_t>((tile.frames - done) / kBlockRows, 1);
          product.input_step = kBlockRows * row_stride_;
        } else {
          const auto is_whole = [&](int64_t f) {
            return f < frequencies && convolution_.TapsAt(f).count == conv_.kernel_freq;
          };
          for (; is_whole(patch.frequency) && is_whole(patch.frequency + 1); ++patch.frequency) ++product.blocks;
          product.input_step = conv_.stride_freq * position_bytes_;
        }
        product.epilogue = &epilogue;
        prefetcher.Share(product);
        multiply(product);
      }
    }
  }

  Convolution convolution_;
  const op::Conv& conv_;
  const Kernels& kernels_;
  Transform transform_;
  int64_t group_frames_;
  Panels panels_;
  int64_t position_bytes_;
  int64_t pitch_;
  int64_t row_stride_;
  int64_t tile_rows_;
};

}  // namespace

Transform BestTransform(const op::Conv& conv, const Shape& input, Type operands) {
  const bool pays = input.channels * conv.kernel_freq >= (operands == Type::kF32 ? 64 : 96) && conv.channels >= 32;
  if (!pays || conv.kernel_time != 3 || conv.stride_time > 1 || conv.groups > 1 ||
      conv.time_padding == op::Padding::kReflect || !input.has_time)
    return Transform::kNone;
  return operands == Type::kF32 ? Transform::kWinograd4 : Transform::kWinograd2;
}

Step OwnConvolutionStep(Convolution convolution, BumpAllocator& allocator) {
  return std::bind_front(&TiledConvolution::Run, std::make_shared<TiledConvolution>(std::move(convolution), allocator));
}

}  // namespace timbre::engine
