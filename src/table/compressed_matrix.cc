#include "table/compressed_matrix.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "base/error.h"

namespace timbre {

namespace {

// The header as stored in the file: the range of values that is quantised uniformly, and the shape.
struct Header {
  float min = 0;
  float range = 0;
  int32_t rows = 0;
  int32_t cols = 0;

  template <class Code>
  Code Encode(float value) const {
    return static_cast<Code>(std::clamp((value - min) / range, 0.0F, 1.0F) * std::numeric_limits<Code>::max() + 0.499);
  }
};

// The knots of a column's piecewise linear quantiser are its minimum, quartiles and maximum, as 16-bit codes.
// kKnotBytes has the byte code of each knot.
using Knots = std::array<uint16_t, 4>;
constexpr std::array<int, 4> kKnotBytes = {0, 64, 192, 255};

std::array<float, 4> KnotValues(const Header& header, const Knots& knots) {
  std::array<float, 4> values{};
  for (size_t i = 0; i < knots.size(); ++i) values[i] = header.min + header.range * (1.0F / 65535) * knots[i];
  return values;
}

template <class Code>
Matrix ReadUniformCodes(Input& input, const Header& header) {
  const auto codes = input.ReadValues<Code>(static_cast<size_t>(header.rows) * header.cols);
  const auto step = static_cast<float>(header.range * (1.0 / std::numeric_limits<Code>::max()));
  Matrix matrix(header.rows, header.cols);
  std::ranges::transform(codes, matrix.Values().begin(), [&](Code code) { return header.min + code * step; });
  return matrix;
}

template <class Code>
void WriteUniformCodes(Output& output, const Header& header, const Matrix& matrix) {
  std::vector<Code> codes(matrix.Values().size());
  std::ranges::transform(matrix.Values(), codes.begin(), [&](float value) { return header.Encode<Code>(value); });
  output.WriteValues(codes.data(), codes.size());
}

// The knots of all columns come first, then the bytes, column by column.
Matrix ReadQuartileCodes(Input& input, const Header& header) {
  const auto knots = input.ReadValues<Knots>(header.cols);
  const auto codes = input.ReadValues<uint8_t>(static_cast<size_t>(header.rows) * header.cols);
  Matrix matrix(header.rows, header.cols);
  for (int64_t col = 0; col < header.cols; ++col) {
    const std::array<float, 4> at = KnotValues(header, knots[col]);
    for (int64_t row = 0; row < header.rows; ++row) {
      const int code = codes[col * header.rows + row];
      const int piece = static_cast<int>(code > kKnotBytes[1]) + static_cast<int>(code > kKnotBytes[2]);
      const double per_code = 1.0 / (kKnotBytes[piece + 1] - kKnotBytes[piece]);
      matrix(row, col) =
          static_cast<float>(at[piece] + (at[piece + 1] - at[piece]) * (code - kKnotBytes[piece]) * per_code);
    }
  }
  return matrix;
}

// The knots are strictly increasing, so that no piece has zero width.
Knots ChooseKnots(const Header& header, std::vector<float> column) {
  std::ranges::sort(column);
  const size_t quarter = column.size() / 4;
  const auto ranks = column.size() > 4 ? std::array<size_t, 4>{0, quarter, 3 * quarter, column.size() - 1}
                                       : std::array<size_t, 4>{0, 1, 2, 3};
  Knots knots{};
  for (int i = 0, lowest = 0; i < 4; ++i) {
    const int code = ranks[i] < column.size() ? header.Encode<uint16_t>(column[ranks[i]]) : lowest;
    knots[i] = std::clamp(code, lowest, 65532 + i);
    lowest = knots[i] + 1;
  }
  return knots;
}

void WriteQuartileCodes(Output& output, const Header& header, const Matrix& matrix) {
  std::vector<uint8_t> codes;
  std::vector<float> column(header.rows);
  for (int64_t col = 0; col < header.cols; ++col) {
    for (int64_t row = 0; row < header.rows; ++row) column[row] = matrix(row, col);
    const Knots knots = ChooseKnots(header, column);
    output.WriteValue(knots);
    const std::array<float, 4> at = KnotValues(header, knots);
    for (const float value : column) {
      const int piece = static_cast<int>(value >= at[1]) + static_cast<int>(value >= at[2]);
      const float width = at[piece + 1] - at[piece];
      const float share = width > 0 ? std::clamp((value - at[piece]) / width, 0.0F, 1.0F) : 0;
      codes.push_back(kKnotBytes[piece] + std::lround(share * (kKnotBytes[piece + 1] - kKnotBytes[piece])));
    }
  }
  output.WriteValues(codes.data(), codes.size());
}

Header ChooseHeader(const Matrix& matrix, Compression method) {
  const auto rows = static_cast<int32_t>(matrix.Rows());
  const auto cols = static_cast<int32_t>(matrix.Cols());
  if (method == Compression::kInt16) return {-32768, 65535, rows, cols};
  if (method == Compression::kUint8) return {0, 255, rows, cols};
  if (method == Compression::kZeroToOne) return {0, 1, rows, cols};
  auto [min, max] = std::ranges::minmax(matrix.Values());
  if (min == max) max = static_cast<float>(min + (1.0 + std::abs(min)));
  if (!std::isfinite(max - min)) throw Error("the values span too wide a range to compress");
  return {min, max - min, rows, cols};
}

}  // namespace

Matrix ReadCompressedMatrix(Input& input, std::string_view token) {
  const auto header = input.ReadValue<Header>();
  if (header.rows < 0 || header.cols < 0)
    throw Error("a compressed matrix claims {} x {} values: the file is damaged", header.rows, header.cols);
  if (header.cols == 0) {
    // Kaldi writes four more zero bytes after an empty matrix's header.
    if (input.Peek(4) == std::string_view("\0\0\0\0", 4)) input.Skip(4);
    return {};
  }
  if (token == "CM") return ReadQuartileCodes(input, header);
  return token == "CM2" ? ReadUniformCodes<uint16_t>(input, header) : ReadUniformCodes<uint8_t>(input, header);
}

void WriteCompressedMatrix(Output& output, const Matrix& matrix, Compression method) {
  if (matrix.Values().empty()) {
    output.Write("CM ");
    return output.WriteValue(Header{});
  }
  if (method == Compression::kAutomatic) method = matrix.Rows() > 8 ? Compression::kQuartiles : Compression::kTwoByte;
  const Header header = ChooseHeader(matrix, method);
  const auto write = [&](std::string_view token, auto write_codes) {
    output.Write(token);
    output.WriteValue(header);
    write_codes(output, header, matrix);
  };
  if (method == Compression::kQuartiles) return write("CM ", WriteQuartileCodes);
  if (method == Compression::kTwoByte || method == Compression::kInt16)
    return write("CM2 ", WriteUniformCodes<uint16_t>);
  write("CM3 ", WriteUniformCodes<uint8_t>);
}

}  // namespace timbre
