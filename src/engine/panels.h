#pragma once

#include "engine/convolution.h"

namespace timbre::engine {

// Whether each output channel reads only the input channel with the same index.
inline bool IsDepthwise(const op::Conv& conv, int64_t in_channels) {
  return conv.groups > 1 && conv.groups == in_channels && conv.groups == conv.channels;
}

// A convolution's weights, packed in the order in which a Product reads them. A panel is a few SIMD vectors wide.
struct Panels {
  struct Panel {
    int64_t first_channel;
    int64_t channels;
    int vectors;
    int64_t first_input;
    std::byte* weights;  // [plane][kernel_freq][word][vectors * lanes]
    int64_t bytes;
  };

  // A plane is one tap in time, or one component of the convolution's Transform.
  Panels(Convolution& convolution, BumpAllocator& allocator);

  int planes;
  bool depthwise;
  int64_t words = 1;  // Input words for one tap. Small groups are merged into wider ones, padded with zeros.
  std::vector<Panel> all;
  int64_t bytes = 0;
};

}  // namespace timbre::engine
