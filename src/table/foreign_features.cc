#include "table/foreign_features.h"

#include <boost/endian/conversion.hpp>

#include "base/error.h"

namespace timbre {

namespace {

using boost::endian::big_to_native;
using boost::endian::native_to_big;

Matrix ReadBigEndian(Input& input, int64_t rows, int64_t cols) {
  Vector values = input.ReadValues<float>(rows * cols);
  for (float& value : values) boost::endian::big_to_native_inplace(value);
  return {rows, cols, std::move(values)};
}

}  // namespace

HtkFeatures Codec<HtkFeatures>::Read(Input& input) {
  constexpr int kCompressedOrQuantised = 042000;
  constexpr int kHasChecksum = 010000;
  const int32_t frames = big_to_native(input.ReadValue<int32_t>());
  const int32_t shift = big_to_native(input.ReadValue<int32_t>());
  const int frame_bytes = big_to_native(input.ReadValue<int16_t>());
  const uint16_t kind = big_to_native(input.ReadValue<uint16_t>());
  const int base_kind = kind & 077;
  const bool holds_integers = base_kind == 0 || base_kind == 5 || base_kind == 10;  // WAVEFORM, IREFC, DISCRETE
  if (frames < 0 || frame_bytes <= 0 || frame_bytes % 4 != 0 || holds_integers ||
      (kind & kCompressedOrQuantised) != 0) {
    throw Error("these are not uncompressed HTK features");
  }
  Matrix matrix = ReadBigEndian(input, frames, frame_bytes / 4);
  if ((kind & kHasChecksum) != 0) input.ReadValue<uint16_t>();
  return {std::move(matrix), shift, kind};
}

HtkFeatures Codec<HtkFeatures>::Finish(HtkFeatures features, std::string_view range) {
  features.matrix = Codec<Matrix>::Finish(std::move(features.matrix), range);
  return features;
}

void Codec<HtkFeatures>::Write(Output& output, const HtkFeatures& features, bool binary) {
  if (!binary) throw UsageError("HTK features have no text form. Remove the t from the wspecifier");
  output.WriteValue(native_to_big(static_cast<int32_t>(features.matrix.Rows())));
  output.WriteValue(native_to_big(features.frame_shift_100ns));
  output.WriteValue(native_to_big(static_cast<int16_t>(4 * features.matrix.Cols())));
  output.WriteValue(native_to_big(features.kind));
  for (const float value : features.matrix.Values()) output.WriteValue(native_to_big(std::bit_cast<uint32_t>(value)));
}

SphinxFeatures Codec<SphinxFeatures>::Read(Input& input) {
  constexpr int kDim = 13;
  const int32_t count = big_to_native(input.ReadValue<int32_t>());
  if (count < 0 || count % kDim != 0)
    throw Error("these are not Sphinx features: {} values do not make frames of {}", count, kDim);
  return {ReadBigEndian(input, count / kDim, kDim)};
}

SphinxFeatures Codec<SphinxFeatures>::Finish(SphinxFeatures features, std::string_view range) {
  return {Codec<Matrix>::Finish(std::move(features.matrix), range)};
}

}  // namespace timbre
