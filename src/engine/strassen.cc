#include "engine/strassen.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>

namespace timbre::engine {

namespace {

// Winograd's form of the algorithm, with the names of Boyer et al. 2009, "Memory efficient scheduling of
// Strassen-Winograd's matrix multiplication algorithm". C = A B, where the rows of A and C are split into even and odd
// frames, and channels into halves.
class StrassenConvolution {
 public:
  StrassenConvolution(Convolution convolution, BumpAllocator& allocator)
      : convolution_(std::move(convolution)),
        conv_(convolution_.Conv()),
        kernels_(convolution_.KernelSet()),
        width_(int64_t{kernels_.max_vectors} * kernels_.lanes),
        half_in_(convolution_.InChannels() / 2),
        half_out_(RoundUp(conv_.channels, 2 * width_) / 2),
        depth_(half_in_ * conv_.kernel_time),
        minus_ones_(half_in_, -1),
        zeros_(half_in_),
        weights_(reinterpret_cast<float*>(allocator.Take(4 * kProducts * depth_ * half_out_))) {
    Pack(convolution_.TakeWeights());
  }

  void Run(Workspace& space, int64_t begin, int64_t end) const {
    for (int64_t time = begin; time < end; time += kTileFrames) RunTile(space, time, std::min(kTileFrames, end - time));
  }

 private:
  static constexpr int64_t kProducts = 7;
  static constexpr int64_t kTileFrames = int64_t{16} * kBlockRows;

  // A quarter of A, or a sum of quarters: a row for each pair of frames.
  struct Operand {
    Rows rows;
    int64_t tap_stride;
  };

  // As [product][panel][tap][input][width], with the products in the order in which they are made.
  void Pack(Vector weights) {
    const int64_t taps = conv_.kernel_time;
    weights.resize(4 * half_out_ * depth_);
    for (int64_t first = 0; first < half_out_; first += width_) {
      for (int64_t word = 0; word < depth_; ++word) {
        const float* from = &weights[2 * first * depth_ + word % half_in_ * taps + word / half_in_];
        std::array<std::array<float, kWidestPanel>, kProducts> lines;
        for (int64_t i = 0; i < width_; ++i, from += 2 * depth_) {
          const float b11 = from[0];
          const float b21 = from[depth_];
          const float b12 = from[2 * half_out_ * depth_];
          const float b22 = from[2 * half_out_ * depth_ + depth_];
          const float t2 = b22 - (b12 - b11);
          const std::array factors = {b11, b21, b12 - b11, t2, b22, b22 - b12, b21 - t2};
          for (int64_t product = 0; product < kProducts; ++product) lines[product][i] = factors[product];
        }
        for (int64_t product = 0; product < kProducts; ++product)
          std::copy_n(lines[product].begin(), width_,
                      weights_ + (product * half_out_ + first) * depth_ + word * width_);
      }
    }
  }

  // to = a + b, or a - b.
  void Combine(const Operand& a, bool subtracts, const Operand& b, const Operand& to, int64_t pairs) const {
    for (int tap = 0; tap < conv_.kernel_time; ++tap) {
      const auto at = [&](const Operand& some) {
        return Rows{some.rows.data + tap * some.tap_stride, some.rows.stride};
      };
      kernels_.map(at(b), at(to), pairs, half_in_,
                   {.scale = subtracts ? minus_ones_.data() : nullptr, .shift = zeros_.data(), .addend = at(a)});
    }
  }

  // out = left * (that product's weights) + addend.
  void Multiply(const Operand& left, int64_t number, const Rows& addend, const Rows& out, int64_t pairs) const {
    const int64_t panel_bytes = 4 * depth_ * width_;
    for (int64_t first = 0; first < half_out_; first += width_) {
      Epilogue epilogue{
          .out = {out.data + 4 * first, out.stride}, .channels = width_, .out_step = kBlockRows * out.stride};
      if (addend.data != nullptr) {
        epilogue.function.addend = {addend.data + 4 * first, addend.stride};
        epilogue.addend_step = kBlockRows * addend.stride;
      }
      const std::byte* const panel = RowsOf(weights_ + (number * half_out_ + first) * depth_).data;
      Product product{.input = left.rows.data,
                      .row_stride = left.rows.stride,
                      .weights = panel,
                      .taps = conv_.kernel_time,
                      .tap_stride = left.tap_stride,
                      .weight_tap_stride = 4 * half_in_ * width_,
                      .words = half_in_,
                      .prefetch = panel + panel_bytes,
                      .prefetch_step = DivideUp(4 * width_, DivideUp(pairs, kBlockRows)),
                      .epilogue = &epilogue};
      MultiplyRows(kernels_, product, pairs);
    }
  }

  // The input of whole pairs of frames: where it lies, if it needs no padding or change, and otherwise staged.
  Rows Frames(Workspace& space, int64_t time, int64_t frames) const {
    const View in = convolution_.Input(space);
    if (frames % 2 == 0 && conv_.pad_time == 0 && conv_.stride_time == convolution_.StagedStride() &&
        in.type == Type::kF32 && !convolution_.ChangesInput())
      return in.AlongTime(time * conv_.stride_time);
    const int64_t pitch = OddCacheLines(convolution_.StagedFrameBytes());
    const int64_t filled = convolution_.StagedFrames(frames) * pitch;
    const int64_t needed = convolution_.StagedFrames(RoundUp(frames, 2)) * pitch;
    std::byte* const staged = space.staged.AtLeast(needed);
    convolution_.StageTile(space, time, frames, staged, pitch);
    std::memset(staged + filled, 0, needed - filled);
    return {staged, pitch};
  }

  void RunTile(Workspace& space, int64_t time, int64_t frames) const {
    const int64_t pairs = DivideUp(frames, 2);
    const Rows input = Frames(space, time, frames);
    const int64_t step = convolution_.StagedStride() * input.stride;
    const auto a = [&](int64_t row, int64_t column) {
      return Operand{{input.data + (row - 1) * step + (column - 1) * 4 * half_in_, 2 * step},
                     conv_.dilation_time * input.stride};
    };

    const int64_t sum_pitch = OddCacheLines(4 * depth_);
    const int64_t out_pitch = OddCacheLines(8 * half_out_);
    std::byte* const scratch = space.scratch.AtLeast(pairs * (sum_pitch + 2 * out_pitch));
    const Operand s = {{scratch + 2 * pairs * out_pitch, sum_pitch}, 4 * half_in_};
    const auto c = [&](int64_t row, int64_t column) {
      return Rows{scratch + (row - 1) * out_pitch + (column - 1) * 4 * half_out_, 2 * out_pitch};
    };
    const auto add = [&](const Rows& from, const Rows& to) {
      kernels_.map(from, to, pairs, half_out_, {.addend = to});
    };

    Multiply(a(1, 1), 0, {}, c(2, 1), pairs);       // P1
    Multiply(a(1, 2), 1, c(2, 1), c(1, 1), pairs);  // C11 = P1 + P2
    Combine(a(2, 1), false, a(2, 2), s, pairs);
    Multiply(s, 2, {}, c(2, 2), pairs);  // P5
    Combine(s, true, a(1, 1), s, pairs);
    Multiply(s, 3, c(2, 1), c(2, 1), pairs);  // U2 = P1 + P6
    Combine(a(1, 2), true, s, s, pairs);
    Multiply(s, 4, c(2, 1), c(1, 2), pairs);
    add(c(2, 2), c(1, 2));  // C12 = U2 + P3 + P5
    Combine(a(1, 1), true, a(2, 1), s, pairs);
    Multiply(s, 5, c(2, 1), c(2, 1), pairs);        // U3 = U2 + P7
    add(c(2, 1), c(2, 2));                          // C22 = U3 + P5
    Multiply(a(2, 2), 6, c(2, 1), c(2, 1), pairs);  // C21 = U3 - P4

    const Epilogue epilogue = convolution_.EpilogueAt(space, {time, 1, 0, 0, conv_.channels});
    kernels_.map({scratch, out_pitch}, epilogue.out, frames, conv_.channels, epilogue.function);
  }

  Convolution convolution_;
  const op::Conv& conv_;
  const Kernels& kernels_;
  int64_t width_;  // Of a panel.
  int64_t half_in_;
  int64_t half_out_;  // Rounded up to whole panels.
  int64_t depth_;
  Vector minus_ones_;
  Vector zeros_;
  float* weights_;
};

}  // namespace

bool SuitsStrassen(const op::Conv& conv, const Shape& input) {
  return input.has_time && input.frequencies == 0 && conv.groups == 1 && input.channels % 2 == 0 &&
         input.channels >= 512 && conv.channels >= 512;
}

Step StrassenStep(Convolution convolution, BumpAllocator& allocator) {
  return std::bind_front(&StrassenConvolution::Run,
                         std::make_shared<StrassenConvolution>(std::move(convolution), allocator));
}

}  // namespace timbre::engine
