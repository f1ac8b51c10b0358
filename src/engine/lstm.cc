#include "engine/lstm.h"

#include <algorithm>

#include "engine/over_time.h"

namespace timbre::engine {

LstmDirection::LstmDirection(const Kernels& kernels, const Model& model, const Node& node, bool reverse)
    : kernels_(kernels),
      reverse_(reverse),
      hidden_(node.As<op::Lstm>()->hidden),
      width_(int64_t{kernels.max_vectors} * kernels.lanes),
      row_width_(int64_t{kRowVectors} * kernels.lanes),
      gates_(RoundUp(4 * hidden_, row_width_)) {
  const auto tensor = [&](const char* name) {
    return model.TensorOf(node, op::Lstm::TensorName(name, reverse).c_str());
  };
  input_weights_ = Pack(tensor("weight_ih"), width_);
  hidden_weights_ = Pack(tensor("weight_hh"), row_width_);
  bias_ = tensor("bias_ih").values;
  std::ranges::transform(bias_, tensor("bias_hh").values, bias_.begin(), std::plus());
  bias_.resize(gates_);
}

std::shared_ptr<const float> LstmDirection::Pack(const Tensor& weight, int64_t width) const {
  const int64_t depth = weight.shape[1];
  const auto memory = std::make_shared<Memory>();
  float* const panels = memory->Floats(gates_ * depth);
  for (int64_t first = 0; first < 4 * hidden_; first += width)
    Transpose(&weight.values[first * depth], std::min(width, 4 * hidden_ - first), depth, depth, panels + first * depth,
              width);
  return {memory, panels};
}

// The weights are read forwards and backwards in turn, so that a step starts with those that are still in the nearest
// cache. For that a panel is taken in parts.
void LstmDirection::MultiplyState(const float* state, bool backwards, float* gates) const {
  const int parts = hidden_ % 8 == 0 ? 8 : 1;
  const int64_t words = hidden_ / parts;
  const int64_t start = backwards ? hidden_ - words : 0;
  const int64_t stride = backwards ? -4 * words : 4 * words;
  for (int64_t place = 0; place < gates_; place += row_width_) {
    const int64_t first = backwards ? gates_ - row_width_ - place : place;
    kernels_.row_product({.input = RowsOf(state + start).data,
                          .weights = RowsOf(hidden_weights_.get() + first * hidden_ + start * row_width_).data,
                          .taps = parts,
                          .tap_stride = stride,
                          .weight_tap_stride = stride * row_width_,
                          .words = words,
                          .sums = gates + first});
  }
}

// The input's share of the gates is multiplied a block of frames at a time, and only the recurrence frame by frame.
void LstmDirection::Run(const View& in, const View& out, Memory& scratch) const {
  constexpr int64_t kBlock = int64_t{20} * kBlockRows;
  const int64_t pitch = OddCacheLines(4 * gates_) / 4;
  const int64_t row_pitch = OddCacheLines(4 * in.channels) / 4;
  float* const projected = scratch.Floats(kBlock * (pitch + row_pitch) + gates_ + 2 * hidden_);
  float* const gates = projected + kBlock * pitch;
  float* const state = gates + gates_;
  float* const cell = state + hidden_;
  float* const rows = cell + hidden_;
  std::fill_n(state, 2 * hidden_, 0);
  for (int64_t done = 0; done < in.frames; done += kBlock) {
    const int64_t count = std::min(kBlock, in.frames - done);
    const int64_t start = reverse_ ? in.frames - done - count : done;
    kernels_.map(in.AlongTime(start), RowsOf(rows, row_pitch), count, in.channels, {});
    for (int64_t first = 0; first < gates_; first += width_) {
      Epilogue epilogue{.out = RowsOf(projected + first, pitch),
                        .channels = width_,
                        .function = {.addend = RowsOf(&bias_[first])},
                        .out_step = pitch * 4 * kBlockRows};
      const float* const panel = input_weights_.get() + first * in.channels;
      MultiplyRows(kernels_,
                   {.input = RowsOf(rows).data,
                    .row_stride = 4 * row_pitch,
                    .weights = RowsOf(panel).data,
                    .words = in.channels,
                    .prefetch = RowsOf(panel + width_ * in.channels).data,
                    .prefetch_step = DivideUp(4 * width_ * kBlockRows, count),
                    .epilogue = &epilogue},
                   count);
    }
    for (int64_t step = 0; step < count; ++step) {
      const int64_t frame = reverse_ ? count - 1 - step : step;
      const float* const own = projected + frame * pitch;
      MultiplyState(state, step % 2 == 1, gates);
      kernels_.lstm_cell(own, gates, hidden_, cell, state);
      kernels_.map(RowsOf(state), out.AlongTime(start + frame, 0, reverse_ ? hidden_ : 0), 1, hidden_, {});
    }
  }
}

}  // namespace timbre::engine
