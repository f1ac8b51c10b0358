// Operations that read all frames of an utterance: pooling, the softmax over time, and attention.
#pragma once

#include "engine/step.h"

namespace timbre::engine {

// The mean of some frames at one frequency, or with `weights` their weighted sum.
void MeanOverTime(const Kernels& kernels, const Rows& in, const Rows& weights, int64_t frames, int64_t channels,
                  float* mean);

// The standard deviation, given the sum of squares about the mean. With `weighted`, that sum is a weighted one.
float DeviationFrom(double squares, int64_t frames, bool weighted, const op::Deviation& deviation);

// `out` is in fp32, and may be `in`. `scratch` holds three numbers for each channel.
void SoftmaxOverTime(const Kernels& kernels, const Rows& in, const Rows& out, int64_t frames, int64_t channels,
                     float* scratch);

// One head's relative position bias, which is `by_offset` times the query's gate. It has no effect if that is empty.
struct PositionBias {
  std::span<const float> by_offset;  // The middle is for a key at the query's frame. Further keys take the ends.
  View gates;
};

// One head of attention, for the frames from `begin` to `end`.
void Attend(const Kernels& kernels, const View& queries, const View& keys, const View& values, const PositionBias& bias,
            const View& out, int64_t begin, int64_t end, Memory& scratch);

// Transposes `from` [rows][columns] into `to` [columns][rows]. A pitch is the distance between rows, in floats.
void Transpose(const float* from, int64_t rows, int64_t columns, int64_t from_pitch, float* to, int64_t to_pitch);

}  // namespace timbre::engine
