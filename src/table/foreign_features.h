// Feature files of HTK and Sphinx, which Kaldi's feature tools also handle. Both are big-endian.
#pragma once

#include "table/objects.h"

namespace timbre {

struct HtkFeatures {
  Matrix matrix;
  int32_t frame_shift_100ns = 0;
  uint16_t kind = 0;
};

template <>
struct Codec<HtkFeatures> {
  static HtkFeatures Read(Input& input);
  static HtkFeatures Finish(HtkFeatures features, std::string_view range);
  static void Write(Output& output, const HtkFeatures& features, bool binary);
  static FileKind Kind() { return {"HTK features", R"(\x00[\s\S]{3}\x00)"}; }
};

// Sphinx features always have 13 dimensions.
struct SphinxFeatures {
  Matrix matrix;
};

template <>
struct Codec<SphinxFeatures> {
  static SphinxFeatures Read(Input& input);
  static SphinxFeatures Finish(SphinxFeatures features, std::string_view range);
};

}  // namespace timbre
