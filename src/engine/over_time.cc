#include "engine/over_time.h"

#include <algorithm>
#include <cmath>

namespace timbre::engine {

namespace {

// out [rows][width] = left [rows][depth] * right [depth][width], where the width is that of the widest panel.
void MultiplyByPanel(const Kernels& kernels, const float* left, int64_t rows, int64_t depth, const float* right,
                     float* out) {
  MultiplyRows(
      kernels,
      {.input = RowsOf(left).data, .row_stride = 4 * depth, .weights = RowsOf(right).data, .words = depth, .sums = out},
      rows);
}

// The numerators of the softmax. Returns what to multiply them by, which lies in `scratch`.
Rows Exponentiate(const Kernels& kernels, const Rows& in, const Rows& out, int64_t frames, int64_t channels,
                  float* scratch) {
  float* const scale = scratch;
  float* const shift = scale + channels;
  float* const sum = shift + channels;
  std::fill_n(shift, channels, -INFINITY);
  kernels.reduce(Reduction::kMax, in, {}, nullptr, frames, channels, shift);
  for (int64_t i = 0; i < channels; ++i) {
    scale[i] = 1;
    shift[i] = -shift[i];
    sum[i] = 0;
  }
  kernels.map(in, out, frames, channels, {.scale = scale, .shift = shift, .activation = Activation::kExp});
  kernels.reduce(Reduction::kSum, out, {}, nullptr, frames, channels, sum);
  for (int64_t i = 0; i < channels; ++i) scale[i] = 1 / sum[i];
  return RowsOf(scale);
}

}  // namespace

void MeanOverTime(const Kernels& kernels, const Rows& in, const Rows& weights, int64_t frames, int64_t channels,
                  float* mean) {
  std::fill_n(mean, channels, 0);
  kernels.reduce(Reduction::kSum, in, weights, nullptr, frames, channels, mean);
  if (weights.data != nullptr) return;
  for (int64_t i = 0; i < channels; ++i) mean[i] /= frames;
}

float DeviationFrom(double squares, int64_t frames, bool weighted, const op::Deviation& deviation) {
  if (weighted || deviation.biased) return std::sqrt(std::max(squares / (weighted ? 1 : frames), deviation.epsilon));
  return std::sqrt(squares / std::max<int64_t>(frames - 1, 1) + deviation.epsilon);
}

void SoftmaxOverTime(const Kernels& kernels, const Rows& in, const Rows& out, int64_t frames, int64_t channels,
                     float* scratch) {
  kernels.map(out, out, frames, channels, {.factor = Exponentiate(kernels, in, out, frames, channels, scratch)});
}

void Transpose(const float* from, int64_t rows, int64_t columns, int64_t from_pitch, float* to, int64_t to_pitch) {
  for (int64_t column = 0; column < columns; ++column) {
    for (int64_t row = 0; row < rows; ++row) to[column * to_pitch + row] = from[row * from_pitch + column];
  }
}

// Handles one panel of queries at a time, a query in each SIMD lane, so memory is linear in the number of frames.
void Attend(const Kernels& kernels, const View& queries, const View& keys, const View& values, const PositionBias& bias,
            const View& out, int64_t begin, int64_t end, Memory& scratch) {
  const int64_t frames = out.frames;
  const int64_t dim = out.channels;
  const int64_t width = int64_t{kernels.max_vectors} * kernels.lanes;
  float* const scores = scratch.Floats(frames * width + 2 * dim * width + 3 * width + 2 * frames * dim);
  float* const panel = scores + frames * width;
  float* const rows = panel + dim * width;
  float* const spare = rows + dim * width;
  float* const key_rows = spare + 3 * width;
  float* const value_columns = key_rows + frames * dim;
  kernels.map(values.AlongTime(0), RowsOf(key_rows, dim), frames, dim, {});
  Transpose(key_rows, frames, dim, dim, value_columns, frames);
  const float scale = 1 / std::sqrt(static_cast<float>(dim));
  Pointwise scaled{.factor = RowsOf(&scale)};
  scaled.factor.one_channel = true;
  kernels.map(keys.AlongTime(0), RowsOf(key_rows, dim), frames, dim, scaled);

  for (int64_t first = begin; first < end; first += width) {
    const int64_t count = std::min(width, end - first);
    kernels.map(queries.AlongTime(first), RowsOf(rows, dim), count, dim, {});
    std::fill_n(panel, dim * width, 0);
    Transpose(rows, count, dim, dim, panel, width);
    MultiplyByPanel(kernels, key_rows, frames, dim, panel, scores);
    if (const int64_t most = std::ssize(bias.by_offset) / 2; most > 0) {
      kernels.map(bias.gates.AlongTime(first), RowsOf(spare, 1), count, 1, {});
      for (int64_t key = 0; key < frames; ++key) {
        for (int64_t i = 0; i < count; ++i)
          scores[key * width + i] += spare[i] * bias.by_offset[std::clamp(key - first - i, -most, most) + most];
      }
    }
    const Rows scales = Exponentiate(kernels, RowsOf(scores, width), RowsOf(scores, width), frames, width, spare);
    MultiplyByPanel(kernels, value_columns, dim, frames, scores, panel);
    kernels.map(RowsOf(panel, width), RowsOf(panel, width), dim, width, {.factor = scales});
    Transpose(panel, dim, count, width, rows, dim);
    kernels.map(RowsOf(rows, dim), out.AlongTime(first), count, dim, {});
  }
}

}  // namespace timbre::engine
