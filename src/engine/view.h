#pragma once

#include "engine/kernels.h"

namespace timbre::engine {

inline Rows RowsOf(const float* values, int64_t values_in_a_row = 0) {
  return {reinterpret_cast<std::byte*>(const_cast<float*>(values)), 4 * values_in_a_row};
}

// A strided view of a value, [time][frequency][channel]. A missing axis has size 1 and stride 0, so it broadcasts.
struct View {
  std::byte* data = nullptr;
  int64_t origin = 0;  // The frame at `data`.
  int64_t frames = 1;  // One past the last frame.
  int64_t frequencies = 1;
  int64_t channels = 0;
  int64_t time_stride = 0;  // In bytes.
  int64_t frequency_stride = 0;
  Type type = Type::kF32;

  std::byte* At(int64_t time, int64_t frequency = 0, int64_t channel = 0) const {
    return data + (time - origin) * time_stride + frequency * frequency_stride +
           (channels > 1 ? channel * SizeOf(type) : 0);
  }
  Rows AlongTime(int64_t time, int64_t frequency = 0, int64_t channel = 0, int64_t step = 1) const {
    return {At(time, frequency, channel), step * time_stride, type, channels == 1};
  }
  Rows AlongFrequency(int64_t time) const { return {At(time), frequency_stride, type, channels == 1}; }

  // Whether nothing lies between the numbers of one frame.
  bool IsFrameDense() const { return frequencies == 1 || frequency_stride == channels * SizeOf(type); }

  View Channels(int64_t first, int64_t count) const {
    View part = *this;
    part.data += first * SizeOf(type);
    part.channels = count;
    return part;
  }
};

}  // namespace timbre::engine
